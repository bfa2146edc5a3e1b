{# Parts of a dialect in standard SQL, for the engines that need no other form. #}
{% macro both(table, one, other) -%}
SELECT {{ one | join(", ") }} FROM {{ table }}
UNION ALL
SELECT {{ other | join(", ") }} FROM {{ table }}
{%- endmacro %}

{% macro join_first(alias, count) -%}
JOIN (
    {{ caller() | trim | indent(4) }}
) AS {{ alias }} ON {{ alias }}.place <= {{ count }}
{%- endmacro %}
