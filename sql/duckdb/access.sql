{# DuckDB has no roles: whoever can open the file can read it. #}
{% macro close_new_objects() %}{% endmacro %}
{% macro reader_functions() %}{% endmacro %}
{% macro grants() %}SELECT '' WHERE false{% endmacro %}
