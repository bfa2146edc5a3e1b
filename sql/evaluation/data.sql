{# Ratings and trust on their way into the scratch database. #}
{% import "model/budget.sql" as budget with context %}

{# What a recommender counts at present. Only our own table has times. #}
{% macro present_ratings(has_times) -%}
SELECT r.user_id, r.item_id, CAST(r.value AS double precision) / {{ model.unit }} AS rating,
       {{ "t.rated_at" if has_times else "CAST(NULL AS timestamp) AS rated_at" }}
FROM {{ schema }}._user_ratings AS r
{% if has_times %}
LEFT JOIN {{ schema }}.ratings AS t ON t.user_id = r.user_id AND t.item_id = r.item_id
{% endif %}
ORDER BY 1, 2
{%- endmacro %}

{% macro present_trust() -%}
SELECT DISTINCT truster_id, trustee_id FROM {{ schema }}._trust_edges
{%- endmacro %}

{% macro extent(files) -%}
SELECT min(rating), max(rating), count(*) FROM read_parquet([{{ files | map("literal") | join(", ") }}], union_by_name = true)
{%- endmacro %}

{% macro read_ratings(table, file) -%}
CREATE TABLE {{ table }} AS
SELECT file_row_number AS position, {{ engine.as_id("user_id", model.user_type) }} AS user_id,
       {{ engine.as_id("item_id", model.item_type) }} AS item_id, rating, rated_at
FROM read_parquet({{ file | literal }}, file_row_number = true)
{%- endmacro %}

{% macro read_trust(file) -%}
CREATE TABLE given_trust AS
SELECT {{ engine.as_id("truster_id", model.user_type) }} AS truster_id, {{ engine.as_id("trustee_id", model.user_type) }} AS trustee_id
FROM read_parquet({{ file | literal }})
{%- endmacro %}

{% macro fill_trust() -%}
INSERT INTO {{ schema }}.trust SELECT truster_id, trustee_id FROM given_trust
{%- endmacro %}

{# Whether `auto` would cache the item pairs of these ratings. #}
{% macro item_pairs_fit(training) -%}
SELECT {{ budget.pair_bound("item") }} <= {{ model.budget_pairs(engine.name) }}
FROM (SELECT count(DISTINCT item_id) AS item_count FROM ({{ training }})),
     (SELECT sum(n * (n - 1)) AS user_overlaps FROM (SELECT count(*) AS n FROM ({{ training }}) GROUP BY user_id))
{%- endmacro %}
