{# DuckDB answers for many users in one set-based plan. #}
{% import "api/bulk.sql" as bulk with context %}

{% macro recommend(method, function, users, arguments) -%}
{% set none_given = "CAST(NULL AS " ~ engine.id_type(model.item_type) ~ "[])" %}
{% set all = {"skip": "0", "among": none_given, "exclude": none_given, "include_rated": "false", "min_support": "1"} %}
{% set _ = all.update(arguments) %}
{{ bulk.recommend(method, "SELECT unnest(" ~ users ~ ") AS user_id", all) }}
ORDER BY 1, 2
{%- endmacro %}

{% macro predict(method, function, pairs, min_support) -%}
{{ bulk.predict(method, pairs, min_support) }}
ORDER BY 1, 2
{%- endmacro %}
