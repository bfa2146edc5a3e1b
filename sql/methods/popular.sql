{#
  The list for someone we know nothing about: items that are both well liked and well supported.

      popularity = n * (mean level / overall mean level - 0.4)

  For interactions, that orders items by their count.
#}
{% import "methods/common.sql" as common with context %}

{# Where all ratings are the lowest, they are no more than interactions. #}
{% macro relative(level, mean) -%}
coalesce({{ level }} / nullif({{ mean }}, 0), 1)
{%- endmacro %}

{% macro popularity() -%}
SELECT i.item_id, {{ common.rounded("i.n * (" ~ relative(common.level("i.total / i.n"), "g.mean") ~ " - 0.4e0)") }} AS score
FROM {{ schema }}._item_totals AS i
CROSS JOIN (SELECT {{ common.level("g.total / nullif(g.n, 0)") }} AS mean{{ " FROM " ~ schema ~ "._totals AS g" if model.has_ratings }}{{ engine.fence }}) AS g
{%- endmacro %}
