{% import "methods/slope_one.sql" as s with context %}
{% macro vote(scope) %}{{ s.family(scope) }}{% endmacro %}
