{# The filters and the page that every list shares. Orders spell out ASC: a DuckDB session can change the default. #}

{% macro is_wanted(id) -%}
{{ engine.in_argument_if_given(id, "among") }}
AND ({{ engine.in_argument(id, "exclude") }}) IS NOT TRUE
{%- endmacro %}

{# The last rank asked for. Both terms are capped so that their sum fits a bigint. #}
{% set LAST_RANK = "least(coalesce(_n, 1000000000000), 1000000000000) + least(coalesce(_skip, 0), 1000000000000)" %}
{% macro last_rank() %}{{ engine.derived(LAST_RANK) }}{% endmacro %}

{# The asked page of the caller's rows in `order`, numbered as `place`. #}
{% macro page(order, many=false) -%}
{% set rows = caller() %}
{% set first %}{% call engine.top(order, last_rank(), many) %}{{ rows }}{% endcall %}{% endset %}
SELECT * FROM (
    {{ first | indent(4) }}
) AS t
WHERE t.place > {{ engine.derived("coalesce(_skip, 0)") }}
{%- endmacro %}

{% set CHECKS = [
    ("_n < 0", "'n must not be negative, but is ' || _n"),
    ("_skip < 0", "'skip must not be negative, but is ' || _skip"),
] %}

{% macro parameters(into, id_type) -%}
{% set _ = into.extend([
    {"name": "n", "type": "bigint", "default": "10"},
    {"name": "skip", "type": "bigint", "default": "0"},
    {"name": "among", "type": id_type ~ "[]", "default": "NULL"},
    {"name": "exclude", "type": id_type ~ "[]", "default": "NULL"},
]) %}
{%- endmacro %}
