{# Predictions for the table `tested (user_id, item_id, rating)`, by the product's own queries, in batches. #}
{% import "api/bulk.sql" as bulk with context %}
{% import "api/subjects.sql" as subjects with context %}
{% import "methods/baseline.sql" as baseline with context %}
{% import "methods/common.sql" as common with context %}
{% import "methods/usefulness.sql" as useful with context %}
{% import "model/pairs.sql" as pairs with context %}

{% macro tables() -%}
{% set ids = "user_id " ~ engine.id_type(model.user_type) ~ ", item_id " ~ engine.id_type(model.item_type) %}
CREATE TABLE truths (fold integer, {{ ids }}, rating double, user_mean double, baseline double);
CREATE TABLE predictions (method text, {{ ids }}, prediction double, support bigint, source text);
{%- endmacro %}

{# Each tested rating with the bias baseline and the user's mean, neither of which has seen it. #}
{% macro add_truths(fold, held_out) -%}
INSERT INTO truths
WITH asked AS (
    SELECT t.user_id AS subject, t.user_id, t.item_id, t.rating, r.value AS held
    FROM tested AS t
    LEFT JOIN {{ schema }}._by_user AS r USING (user_id, item_id)
),
{{ baseline.targets({"many": true, "targeted": true, "held_out": held_out}) }}
SELECT {{ fold }}, t.user_id, t.item_id, t.rating,
       coalesce(t.user_total / nullif(t.user_n, 0), t.mean) / {{ model.unit }}, {{ common.as_rating("t.baseline") }}
FROM targets AS t
{%- endmacro %}

{#
  `batches (id, batch)`: the keys of `axis` in `asked`, cut where a batch would hold more than `size`
  rows of pair sums and evidence. Cut along the axis of a method's pairs, no pair is summed twice.
#}
{% macro plan_batches(axis, asked, size) -%}
{% set key, via = axis ~ "_id", other[axis] ~ "_id" %}
CREATE OR REPLACE TABLE batches AS
WITH reach AS (
    SELECT r.{{ key }} AS id, least(sum(s.n), (SELECT {{ axis }}_count FROM {{ schema }}._state)) AS pair_rows
    FROM {{ schema }}._by_{{ axis }} AS r
    JOIN {{ schema }}._{{ other[axis] }}_sums AS s USING ({{ via }})
    GROUP BY ALL
),
evidence AS (
    SELECT t.{{ key }} AS id, sum(coalesce(s.n, 1)) AS evidence_rows
    FROM {{ asked }} AS t
    LEFT JOIN {{ schema }}._{{ other[axis] }}_sums AS s USING ({{ via }})
    GROUP BY ALL
)
SELECT id, CAST(sum(evidence_rows + coalesce(pair_rows, 0)) OVER (ORDER BY id) // {{ size }} AS bigint) AS batch
FROM evidence LEFT JOIN reach USING (id)
{%- endmacro %}

{% macro in_batch(axis, asked, batch) -%}
SELECT * FROM {{ asked }} WHERE {{ axis }}_id IN (SELECT id FROM batches WHERE batch = {{ batch }})
{%- endmacro %}

{% macro predict(method, min_support, held_out, errors, axis, batch) -%}
INSERT INTO predictions
SELECT {{ method | literal }}, * FROM (
    {{ bulk.predict(method, in_batch(axis, "tested", batch), min_support, held_out, errors) | indent(4) }}
)
{%- endmacro %}

{# Item usefulness needs the pairs among all of a user's items, so it gets a pass of its own. #}
{% macro start_errors() -%}
CREATE OR REPLACE TABLE judged_ratings AS SELECT user_id, item_id FROM {{ schema }}._by_item SEMI JOIN tested USING (user_id);
CREATE OR REPLACE TABLE item_errors (subject {{ engine.id_type(model.user_type) }}, item_id {{ engine.id_type(model.item_type) }}, error double, n bigint);
{%- endmacro %}

{% macro add_errors(axis, batch) -%}
INSERT INTO item_errors
WITH {{ subjects.many_users(in_batch(axis, "judged_ratings", batch)) }},
judged AS ({{ in_batch(axis, "own", batch) }}),
judged_items AS (SELECT DISTINCT item_id FROM judged),
rated_items AS (SELECT DISTINCT item_id FROM own),
judged_pairs AS (
    {{ pairs.present("item", "judged_items", "rated_items", ["n", "sum_a", "sum_b"]) | indent(4) }}
),
{{ useful.errors("judged_pairs", "judged") }}
SELECT subject, item_id, error, n FROM errors
{%- endmacro %}

{% macro exported() -%}
SELECT p.method, t.fold, t.user_id, t.item_id, t.rating, p.prediction, p.support, p.source
FROM predictions AS p JOIN truths AS t USING (user_id, item_id)
ORDER BY 1, 2, 3, 4
{%- endmacro %}
