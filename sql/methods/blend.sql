{% import "methods/common.sql" as common with context %}
{% import "methods/slope_one.sql" as s with context %}
{% macro blend(scope) %}{{ s.family(scope) }}{% endmacro %}
