{#
  One change can touch thousands of pairs, which is too much for one writer. It is then folded without them
  and noted in `_unpaired`, and later steps add its pairs, partner by partner. Reads add the rest themselves.
  No other change is folded meanwhile, so the partners stay as they are.
#}
{% import "model/pairs.sql" as pairs with context %}
{% set unpaired = schema ~ "._unpaired" %}
{% set ALL = "sign BETWEEN -1 AND 1" %}{# which the key can answer #}

{% macro table() -%}
-- The old and the new value of one rating. Its pairs with the users, and the items, from `next_` on are not cached yet.
CREATE TABLE {{ made("TABLE", "_unpaired") }} (
    sign integer PRIMARY KEY,
    user_id {{ engine.id_column(model.user_type) }} NOT NULL,
    item_id {{ engine.id_column(model.item_type) }} NOT NULL,
    value integer NOT NULL,
    next_user_id {{ engine.id_column(model.user_type) }},
    next_item_id {{ engine.id_column(model.item_type) }}
);
{%- endmacro %}

{# The folded ratings `y` that pair with the change `x` on this side, and still wait to. #}
{% macro partners(axis, waiting=true) -%}
{% set key, via = axis ~ "_id", other[axis] ~ "_id" %}
FROM {{ schema }}._by_{{ other[axis] }} AS y
WHERE y.{{ via }} = x.{{ via }} AND y.{{ key }} <> x.{{ key }}{{ " AND y.%s >= x.next_%s" % (key, key) if waiting }}
{%- endmacro %}

{% macro note(changes) -%}
INSERT INTO {{ unpaired }}
SELECT x.sign, x.user_id, x.item_id, x.value
{%- for axis in axes %},
       (SELECT y.{{ axis }}_id {{ partners(axis, waiting=false) | indent(8) }} AND {{ pairs.is_cached(axis) }} ORDER BY 1 LIMIT 1)
{%- endfor %}

FROM {{ changes }} AS x
{%- endmacro %}

{# Terms (a, b, sums...) that the cache lacks, for the `anchor` or for all. #}
{% macro terms(axis, anchor=none) -%}
{% set key = axis ~ "_id" %}
SELECT t.a, t.b, {{ pairs.terms(pairs.SUMS, "CAST(x.sign AS bigint)", "t.value_a", "t.value_b") }}
FROM {{ unpaired }} AS x
CROSS JOIN LATERAL (
{% for a, b in [("x", "y"), ("y", "x")] %}
    SELECT {{ a }}.{{ key }} AS a, {{ b }}.{{ key }} AS b, {{ a }}.value AS value_a, {{ b }}.value AS value_b
    {{ partners(axis) | indent(4) }}{{ " AND %s.%s = %s" % (a, key, anchor) if anchor }}
    {{ "OFFSET 0" if loop.last else "UNION ALL" }}
{% endfor %}
) AS t
WHERE x.{{ ALL }}
{%- endmacro %}

{# The cache as it will be once they are added. #}
{% macro whole_cache(axis) -%}
SELECT a, b{% for sum in pairs.SUMS %}, coalesce(c.{{ sum }}, 0) + coalesce(u.{{ sum }}, 0) AS {{ sum }}{% endfor %}

FROM {{ schema }}._{{ axis }}_pairs AS c
FULL JOIN (
    SELECT a, b{% for sum in pairs.SUMS %}, CAST(sum({{ sum }}) AS bigint) AS {{ sum }}{% endfor %} FROM ({{ terms(axis) }}) AS t GROUP BY a, b
) AS u USING (a, b)
WHERE u.n IS NULL OR coalesce(c.n, 0) + u.n <> 0
{%- endmacro %}

{% macro function(step) -%}
-- Adds up to `row_limit` pairs a side, and says whether any were waiting. The caller holds the lock.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_pair_up", ["bigint"]) }}(row_limit bigint) RETURNS boolean
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
DECLARE
    emptied tid[];
BEGIN
    IF NOT EXISTS (SELECT FROM {{ unpaired }} WHERE {{ ALL }}) THEN
        RETURN false;
    END IF;
{% for axis in axes if model.may_cache(axis) %}
    {% set changes = "(SELECT * FROM %s WHERE %s)" % (unpaired, ALL) %}
    {% set some = "(SELECT y.* %s ORDER BY y.%s_id LIMIT row_limit / 2)" % (partners(axis), axis) %}
    {{ engine.add_to(step, "_" ~ axis ~ "_pairs", ["a", "b"], pairs.SUMS, pairs.delta(axis, changes, some)) | trim | indent(4) }}
    UPDATE {{ unpaired }} AS x
    SET next_{{ axis }}_id = (SELECT y.{{ axis }}_id {{ partners(axis) | indent(8) }} ORDER BY 1 OFFSET row_limit / 2 LIMIT 1)
    WHERE x.{{ ALL }} AND x.next_{{ axis }}_id IS NOT NULL;

{% endfor %}
    DELETE FROM {{ unpaired }} WHERE {{ ALL }} AND next_user_id IS NULL AND next_item_id IS NULL;
    RETURN true;
END
{% endfilter %};
{%- endmacro %}
