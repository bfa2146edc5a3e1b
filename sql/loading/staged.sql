{# The staged file of each kind of input, from the table `clean`. #}

{% macro write(query, path) %}
COPY ({{ query }}) TO {{ path | literal }} (FORMAT parquet)
{% endmacro %}

{% macro count_distinct(roles) %}
SELECT count(DISTINCT id) FROM (SELECT unnest(["{{ roles | join('", "') }}"]) AS id FROM clean)
{% endmacro %}

{% macro ratings(roles) %}
SELECT "user" AS user_id, item AS item_id,
       {{ 'rating' if 'rating' in roles else '1::DOUBLE' }} AS rating,
       {{ '"time"' if 'time' in roles else 'NULL::TIMESTAMP' }} AS rated_at
FROM clean
{% endmacro %}

{% macro ratings_summary(query) %}
SELECT count(DISTINCT user_id), count(DISTINCT item_id), min(rating), max(rating), count(*),
       bool_or(rating <> floor(rating))
FROM ({{ query }})
{% endmacro %}

{% macro drop_distrust() %}
DELETE FROM clean WHERE trust <= 0
{% endmacro %}

{% macro trust(mutual) %}
SELECT truster AS truster_id, trustee AS trustee_id FROM clean
{% if mutual %}
UNION SELECT trustee, truster FROM clean ORDER BY ALL
{% endif %}
{% endmacro %}

{% macro titles() %}
SELECT item AS item_id, title FROM clean
{% endmacro %}

{% macro pairs() %}
SELECT "user" AS user_id, item AS item_id FROM clean
{% endmacro %}

{% macro ids() %}
SELECT id FROM clean
{% endmacro %}
