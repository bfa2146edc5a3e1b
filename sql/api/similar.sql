{# The items most like an item, or the users most like a user. #}
{% import "api/paging.sql" as paging with context %}
{% import "methods/common.sql" as common with context %}
{% import "methods/similarity.sql" as alike with context %}
{% import "model/pairs.sql" as pairs with context %}

{% macro similar(axis, id_type) -%}
{% set key = axis ~ "_id" %}
WITH asked AS (SELECT {{ engine.as_id(engine.argument("for_" ~ axis), id_type) }} AS {{ key }})
SELECT t.place AS rank, t.{{ key }}, t.similarity, t.support
FROM (
    {% set page %}
    {% call paging.page("t.similarity DESC, t." ~ key ~ " ASC") %}
SELECT * FROM (
    SELECT p.b AS {{ key }}, p.n AS support,
           {{ common.rounded(alike.similarity("a.n", "b.n")) | indent(11) }} AS similarity
    FROM (
        {{ pairs.present(axis, "asked", sums=pairs.SUMS if model.has_ratings else ["n"]) | indent(8) }}
    ) AS p
    {{ common.totals(axis, "b", "p.b") }}
    CROSS JOIN (SELECT a.n FROM asked AS k {{ common.totals(axis, "a", "k." ~ key) }}{{ engine.fence }}) AS a{{ engine.fence }}
) AS s
WHERE s.similarity > 0
  AND {{ paging.is_wanted("s." ~ key) | indent(2) }}
    {% endcall %}
    {% endset %}
    {{ page | indent(4) }}
) AS t
ORDER BY t.place ASC
{%- endmacro %}
