{# Who a call is about: the CTEs `subjects` and `own` that every method starts from. #}
{% import "model/source.sql" as source with context %}

{% macro own() -%}
own AS {{ engine.computed_once }}(
    SELECT s.subject, s.user_id, r.item_id, sum({{ engine.real("r.sign") }} * r.value) AS value
    FROM subjects AS s
    {{ engine.lookup(schema ~ "._user_rows", "r", "r.user_id = s.user_id") }}
    GROUP BY s.subject, s.user_id, r.item_id
    HAVING sum(r.sign) > 0
)
{%- endmacro %}

{% macro one_user() -%}
subjects AS (SELECT 0 AS subject, {{ engine.as_id(engine.argument("for_user"), model.user_type) }} AS user_id),
{{ own() }}
{%- endmacro %}

{# `users` is a query for user_id. #}
{% macro many_users(users) -%}
subjects AS (SELECT DISTINCT u.user_id AS subject, u.user_id FROM ({{ users }}) AS u),
{{ own() }}
{%- endmacro %}

{# Someone who is not in the ratings. An item without a rating counts as loved, and a repeated one as its mean. #}
{% macro visitor() -%}
{% set rating = "coalesce(v.rating, " ~ (model.scale.high if model.has_ratings else 1) | literal ~ ")" %}
subjects AS (SELECT 0 AS subject, {{ engine.as_id("NULL", model.user_type) }} AS user_id),
own AS {{ engine.computed_once }}(
    SELECT 0 AS subject, {{ engine.as_id("NULL", model.user_type) }} AS user_id, v.item_id,
           {{ engine.real(source.mean_value("sum(v.value)", "count(*)")) }} AS value
    FROM (
        SELECT {{ engine.as_id("v.item_id", model.item_type) }} AS item_id,
               {{ source.checked_value(rating) | indent(15) }} AS value
        FROM (SELECT unnest({{ engine.argument("item_ids") }}) AS item_id, unnest({{ engine.argument("ratings") }}) AS rating) AS v
        WHERE v.item_id IS NOT NULL
    ) AS v
    GROUP BY v.item_id
)
{%- endmacro %}
