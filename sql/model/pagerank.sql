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

{% macro boosts(needed="true") -%}
WITH RECURSIVE edges AS (
    SELECT e.truster_id, e.trustee_id,
           (SELECT pagerank_damping FROM {{ schema }}.settings WHERE only_row) / count(*) OVER (PARTITION BY e.truster_id) AS share
    FROM {{ schema }}._trust_edges AS e
    WHERE {{ needed | indent(4) }}
),
reach (user_id, amount) AS (
    SELECT trustee_id, sum(share) FROM edges GROUP BY trustee_id
    UNION ALL
    (
        WITH previous AS (SELECT * FROM reach)
        SELECT e.trustee_id, sum(p.amount * e.share)
        FROM previous AS p
        JOIN edges AS e ON e.truster_id = p.user_id
        WHERE (SELECT sum(amount) FROM previous) > (SELECT pagerank_tolerance FROM {{ schema }}.settings WHERE only_row)
        GROUP BY e.trustee_id
    )
)
SELECT user_id, sum(amount) AS boost FROM reach GROUP BY user_id
{%- endmacro %}

{% macro note_damping() -%}
UPDATE {{ schema }}._state SET ranked_damping = (SELECT pagerank_damping FROM {{ schema }}.settings WHERE only_row)
WHERE only_row
{%- endmacro %}
