{# How good the lists are. `wanted (user_id, item_id)` holds the relevant tested items of the ranked users. #}
{% import "evaluation/accuracy.sql" as accuracy with context %}
{% import "evaluation/splits.sql" as splits with context %}

{% macro tables() -%}
CREATE TABLE list_scores (method text, fold integer, user_id {{ engine.id_type(model.user_type) }}, ndcg double, recall double);
CREATE TABLE list_reach (method text, fold integer, catalogue_coverage double);
{%- endmacro %}

{# Without a `threshold` every tested item is relevant. `users` caps their number. #}
{% macro choose_wanted(threshold, users, one_each, seed) -%}
CREATE OR REPLACE TABLE wanted AS
WITH relevant AS (
    SELECT user_id, item_id FROM tested
    {% if threshold is not none %}
    WHERE {{ accuracy.reaches("rating", threshold | literal) }}
    {% endif %}
    {% if one_each %}
    {# Not the order that drew the sample, which has used up its first ratings. #}
    QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY {{ splits.shuffled(seed, "item_id, user_id") }}) = 1
    {% endif %}
)
SELECT * FROM relevant
{% if users %}
WHERE user_id IN (SELECT user_id FROM relevant GROUP BY user_id ORDER BY {{ splits.shuffled(seed, "user_id") }} LIMIT {{ users }})
{% endif %}
{%- endmacro %}

{% macro all_but_wanted() -%}
SELECT * FROM assigned ANTI JOIN wanted USING (user_id, item_id)
{%- endmacro %}

{# The same items for everyone, less those they have rated. #}
{% macro most_rated(length) -%}
CREATE TABLE lists AS
SELECT u.user_id, row_number() OVER (PARTITION BY u.user_id ORDER BY i.place) AS rank, i.item_id
FROM (
    SELECT user_id, coalesce(s.n, 0) + {{ length }} AS depth
    FROM (SELECT DISTINCT user_id FROM wanted) LEFT JOIN {{ schema }}._user_sums AS s USING (user_id)
) AS u
JOIN (SELECT item_id, row_number() OVER (ORDER BY n DESC, item_id) AS place FROM {{ schema }}._item_sums) AS i ON i.place <= u.depth
ANTI JOIN {{ schema }}._by_user AS r ON r.user_id = u.user_id AND r.item_id = i.item_id
QUALIFY rank <= {{ length }}
{%- endmacro %}

{# Scores the table `lists`, and drops it. Gains are 1 or 0, and a user with no list scores 0. #}
{% macro score(method, fold, length) -%}
INSERT INTO list_scores
SELECT {{ method | literal }}, {{ fold }}, user_id,
       coalesce(sum(1 / log2(l.rank + 1)), 0) / list_sum([1 / log2(k + 2) FOR k IN range(least(count(*), {{ length }}))]),
       count(l.rank) / count(*)
FROM wanted LEFT JOIN lists AS l USING (user_id, item_id)
GROUP BY user_id;
INSERT INTO list_reach
SELECT {{ method | literal }}, {{ fold }}, count(DISTINCT item_id) / (SELECT nullif(item_count, 0) FROM {{ schema }}._state) FROM lists;
DROP TABLE lists;
{%- endmacro %}

{% macro metrics(method, prefix) -%}
SELECT avg(ndcg) AS {{ prefix }}ndcg_at_10, avg(recall) AS {{ prefix }}recall_at_10,
       (SELECT avg(catalogue_coverage) FROM list_reach WHERE method = {{ method | literal }}) AS {{ prefix }}catalogue_coverage
FROM list_scores
WHERE method = {{ method | literal }}
{%- endmacro %}

{# One difference for each user: their lists in different folds are not independent. #}
{% macro differences(method, against) -%}
SELECT round(avg(a.ndcg - b.ndcg), 10) AS difference
FROM list_scores AS a JOIN list_scores AS b USING (fold, user_id)
WHERE a.method = {{ method | literal }} AND b.method = {{ against | literal }}
GROUP BY user_id
{%- endmacro %}
