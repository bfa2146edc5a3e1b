{# Each split makes `assigned`: every rating, with the fold that tests it, or NULL if none does. #}

{# A seeded order that depends on the ids alone, and not on the order of the rows or on an engine's version. #}
{% macro shuffled(seed, ids="user_id, item_id") -%}
md5_number(concat_ws('/', {{ seed | string | literal }}, {{ ids }})), {{ ids }}
{%- endmacro %}

{% macro assigned(fold) -%}
CREATE TABLE assigned AS SELECT user_id, item_id, rating, CAST({{ fold }} AS integer) AS fold FROM given_ratings
{%- endmacro %}

{% macro folds_split(count, seed) -%}
{{ assigned("row_number() OVER (ORDER BY " ~ shuffled(seed) ~ ") % " ~ count ~ " + 1") }}
{%- endmacro %}

{% macro every_split(step) -%}
{{ assigned("CASE WHEN position % " ~ step ~ " = 0 THEN 1 END") }}
{%- endmacro %}

{% macro leave_one_out_split(sample, seed) -%}
{{ assigned("CASE WHEN row_number() OVER (ORDER BY " ~ shuffled(seed) ~ ") <= " ~ sample ~ " THEN 1 END" if sample else "1") }}
{%- endmacro %}

{# Ratings of one instant stay together, so nothing in training is as late as anything in the test. #}
{% macro by_time_split(share) -%}
{{ assigned("CASE WHEN rated_at > (SELECT quantile_disc(rated_at, " ~ (1 - share) | round(12) ~ ") FROM given_ratings) THEN 1 END") }}
{%- endmacro %}

{# A tested pair is never trained on, even if both files hold it. #}
{% macro test_split() -%}
{{ assigned("NULL") }} ANTI JOIN given_test USING (user_id, item_id)
UNION ALL
SELECT user_id, item_id, rating, 1 FROM given_test
{%- endmacro %}

{% macro training(fold) -%}
SELECT * FROM assigned WHERE fold IS DISTINCT FROM {{ fold }}
{%- endmacro %}

{% macro test(fold) -%}
SELECT * FROM assigned WHERE fold = {{ fold }}
{%- endmacro %}
