{# Count, sum and sum of squares per user or item, from rows with a `value`. #}
{% set SUMS = ["n", "total", "squares"] %}

{% macro sums(axis, rows, sign="1") -%}
SELECT r.{{ axis }}_id, CAST(sum({{ sign }}) AS bigint) AS n, CAST(sum({{ sign }} * r.value) AS bigint) AS total,
       CAST(sum(CAST({{ sign }} AS bigint) * r.value * r.value) AS bigint) AS squares
FROM {{ rows }} AS r
GROUP BY r.{{ axis }}_id
{%- endmacro %}
