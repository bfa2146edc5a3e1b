{#
  Menezes, equation 6: rank(u) = (1 - d) + d * sum of rank(v) / trusted(v) over the trusters v of u.
  Its fixed point is (1 - d) * (1 + boost), where boost adds up what reaches u in 1, 2, ... steps.
  Steps stop once all that further ones could add, over all users, is below `pagerank_tolerance`.
#}
{% macro is_behind() -%}
(EXISTS (SELECT 1 FROM {{ schema }}._trust_log) OR EXISTS (
    SELECT 1 FROM {{ schema }}._state AS s, {{ schema }}.settings AS c
    WHERE s.only_row AND c.only_row AND s.ranked_damping <> c.pagerank_damping
))
{%- endmacro %}

{% macro edges(needed="true") -%}
SELECT e.truster_id, e.trustee_id,
       (SELECT pagerank_damping FROM {{ schema }}.settings WHERE only_row) / count(*) OVER (PARTITION BY e.truster_id) AS share
FROM {{ schema }}._trust_edges AS e
WHERE {{ needed }}
{%- endmacro %}

{% macro first_step() -%}
SELECT trustee_id AS user_id, sum(share) AS amount FROM edges GROUP BY trustee_id
{%- endmacro %}

{% macro next_step(previous, needed="true") -%}
SELECT e.trustee_id AS user_id, sum(p.amount * e.share) AS amount
FROM {{ previous }} AS p
JOIN edges AS e ON e.truster_id = p.user_id
WHERE {{ needed }}
GROUP BY e.trustee_id
{%- endmacro %}

{% macro summed() -%}
SELECT user_id, sum(amount) AS boost FROM reach GROUP BY user_id
{%- endmacro %}

{% macro boosts(needed="true") -%}
{% set tolerance = "(SELECT pagerank_tolerance FROM " ~ schema ~ ".settings WHERE only_row)" %}
WITH RECURSIVE edges AS (
    {{ edges(needed) | indent(4) }}
),
reach (user_id, amount) AS (
    {{ first_step() }}
    UNION ALL
    (
        WITH previous AS (SELECT * FROM reach)
        {{ next_step("previous", "(SELECT sum(amount) FROM previous) > " ~ tolerance) | indent(8) }}
    )
)
{{ summed() }}
{%- endmacro %}

{% macro note_damping() -%}
UPDATE {{ schema }}._state SET ranked_damping = (SELECT pagerank_damping FROM {{ schema }}.settings WHERE only_row)
WHERE only_row
{%- endmacro %}
