{# One statement calls the function for each row: its index probes beat any plan that PostgreSQL makes for the set. #}
{% macro recommend(method, function, users, arguments) -%}
SELECT u.user_id, r.*
FROM unnest({{ users }}) AS u (user_id)
CROSS JOIN LATERAL {{ schema }}.{{ function }}(u.user_id{% for name, value in arguments.items() %}, {{ name }} => {{ value }}{% endfor %}) AS r
{%- endmacro %}

{% macro predict(method, function, pairs, min_support) -%}
SELECT p.user_id, p.item_id, r.*
FROM (SELECT DISTINCT user_id, item_id FROM ({{ pairs }}) AS p ORDER BY 1, 2) AS p
CROSS JOIN LATERAL {{ schema }}.{{ function }}(p.user_id, p.item_id{{ ", " ~ min_support if method != "default" }}) AS r
{%- endmacro %}
