{# The steps of a rebuild or a sync that differ by engine. #}
{% macro claim() %}SELECT {{ schema }}._claim();{% endmacro %}
{% macro rank() %}SELECT {{ schema }}._rank();{% endmacro %}
{% macro request_sync() %}INSERT INTO {{ schema }}.sync_requests DEFAULT VALUES;{% endmacro %}
