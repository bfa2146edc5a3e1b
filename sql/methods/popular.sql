{% macro popular() -%}
SELECT i.item_id, (i.total - i.n * {{ model.scale.point(0.25) * model.unit }}) / {{ model.unit }} AS score
FROM {{ schema }}._item_totals AS i
{%- endmacro %}
