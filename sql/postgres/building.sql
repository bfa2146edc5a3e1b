{# The steps of a rebuild, a sync or a worker's round that differ by engine. #}
{% macro claim() %}SELECT {{ schema }}._claim();{% endmacro %}
{% macro rank() %}SELECT {{ schema }}._rank();{% endmacro %}
{% macro fold_will_do() %}SELECT {{ schema }}._fold_will_do(){% endmacro %}
{% macro fold_some(keys) %}SELECT {{ schema }}._fold({{ keys }}){% endmacro %}
{% macro catch_up(keys) %}SELECT {{ schema }}._catch_up({{ keys }}){% endmacro %}
{% macro chores() %}SELECT {{ schema }}._do_chores();{% endmacro %}
{% macro fold_all() %}{{ fold_some("NULL") }}; {{ chores() }}{% endmacro %}
{% macro work() %}SELECT * FROM {{ schema }}._work(){% endmacro %}

{% macro relieve_writers(seconds) -%}
SELECT setval({{ (schema ~ "._worker_until") | literal }}, CAST(floor(extract(epoch FROM clock_timestamp())) AS bigint) + {{ seconds }})
{%- endmacro %}

{# Autovacuum comes once a minute at best, and until then every read walks over the log's dead rows. #}
{% macro vacuum() -%}
VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON, TRUNCATE false) {% for table in ["_log", "_trust_log", "_state"] %}{{ schema }}.{{ table }}{{ ", " if not loop.last }}{% endfor %}
{%- endmacro %}
