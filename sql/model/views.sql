{# Private views: the folded tables with the log added, so that every read is exact in its snapshot.
   Here and in the methods `n` is always qualified: to DuckDB a bare one is the calling macro's parameter. #}
{% import "model/netting.sql" as netting with context %}
{% import "model/source.sql" as source with context %}
{% import "model/totals.sql" as totals with context %}

{% call engine.view("_source") %}
{{ source.rows() }}
{% endcall %}

{% call engine.view("_trust_edges") %}
{{ source.trust_edges() }}
{% endcall %}

{% call engine.view("_netted") %}
{{ netting.netted(schema ~ "._log") }}
{% endcall %}

-- Signed rows that turn the folded ratings into the present ones.
{% call engine.view("_changes") %}
{# Where keys cannot repeat, the log already is such rows, and netting would only cost time. #}
SELECT user_id, item_id, value, sign FROM {{ schema }}.{{ "_netted" if model.keys_repeat else "_log" }}
{% if engine.name == "postgres" and model.attached and model.attached.distinct %}
WHERE NOT (SELECT {{ schema }}._keys_repeat())
UNION ALL
SELECT user_id, item_id, value, sign FROM {{ schema }}._netted WHERE (SELECT {{ schema }}._keys_repeat())
{% endif %}
{% endcall %}

-- The same with at most two rows a key. Pairs multiply rows, so a key that changed k times would cost k * k.
{% call engine.view("_net_changes") %}
{% if model.keys_repeat %}
SELECT * FROM {{ schema }}._changes
{% else %}
SELECT user_id, item_id, value, CAST(sum(sign) AS integer) AS sign
FROM {{ schema }}._changes
GROUP BY user_id, item_id, value
HAVING sum(sign) <> 0
{% endif %}
{% endcall %}
{% for axis in axes %}

-- The present ratings as signed rows, for sums. Look them up by {{ axis }}.
{% call engine.view("_" ~ axis ~ "_rows") %}
SELECT user_id, item_id, value, 1 AS sign, false AS pending FROM {{ schema }}._by_{{ axis }}
UNION ALL
SELECT user_id, item_id, value, sign, true FROM {{ schema }}._changes
{% endcall %}

-- The same with one row per rating, for what is not a sum.
{% call engine.view("_" ~ axis ~ "_ratings") %}
SELECT f.user_id, f.item_id, f.value
FROM {{ schema }}._by_{{ axis }} AS f
WHERE NOT EXISTS (SELECT 1 FROM {{ schema }}._log AS l WHERE l.user_id = f.user_id AND l.item_id = f.item_id)
UNION ALL
SELECT user_id, item_id, value FROM {{ schema }}._netted WHERE sign = 1
{% endcall %}

{% call engine.view("_" ~ axis ~ "_totals") %}
{% if engine.name == "duckdb" %}
{# Read whole, these would all be hashed by a GROUP BY. The join hashes only the log's. #}
SELECT {{ axis }}_id{% for sum in totals.SUMS %}, {{ engine.real("coalesce(f.%s, 0) + coalesce(l.%s, 0)" % (sum, sum)) }} AS {{ sum }}{% endfor %}

FROM {{ schema }}._{{ axis }}_sums AS f
FULL JOIN ({{ totals.sums(axis, schema ~ "._changes", "r.sign") }}) AS l USING ({{ axis }}_id)
WHERE coalesce(f.n, 0) + coalesce(l.n, 0) > 0
{% else %}
SELECT t.{{ axis }}_id, sum(t.n) AS n, sum(t.total) AS total, sum(t.squares) AS squares
FROM (
    SELECT {{ axis }}_id, {{ engine.real("f.n") }} AS n, {{ engine.real("total") }} AS total, {{ engine.real("squares") }} AS squares
    FROM {{ schema }}._{{ axis }}_sums AS f
    UNION ALL
    SELECT {{ axis }}_id, {{ engine.real("sign") }}, {{ engine.real("sign") }} * value, {{ engine.real("sign") }} * value * value
    FROM {{ netting.all_of("_changes", axis) }}
) AS t
GROUP BY t.{{ axis }}_id
HAVING sum(t.n) > 0
{% endif %}
{% endcall %}
{% endfor %}

{% call engine.view("_totals") %}
SELECT sum(t.n) AS n, sum(t.total) AS total
FROM (
    SELECT {{ engine.real("f.n") }} AS n, {{ engine.real("total") }} AS total FROM {{ schema }}._state AS f WHERE only_row
    UNION ALL
    SELECT {{ engine.real("sign") }}, {{ engine.real("sign") }} * value FROM {{ netting.all_of("_changes") }}
) AS t
{% endcall %}

-- How far a user's weight exceeds that of a user whom nobody trusts, as a multiple of it.
{% call engine.view("_indegrees") %}
SELECT trustee_id AS user_id, {{ engine.real("count(*)") }} AS boost
FROM {{ schema }}._trust_edges
GROUP BY trustee_id
{% endcall %}
