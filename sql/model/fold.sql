{#
  The fold: moves `batch`, netted changes just taken from the log, into the derived tables.
  `step` wraps one statement. The order matters: deltas are taken against the old folded ratings.
#}
{% import "model/budget.sql" as budget with context %}
{% import "model/pairs.sql" as pairs with context %}
{% import "model/totals.sql" as totals with context %}

{% macro steps(step, batch, with_pairs="true") -%}
{% call step("totals") %}
UPDATE {{ schema }}._state AS s
SET n = s.n + users.n, total = s.total + users.total,
{% for axis in axes %}
    {{ axis }}_count = s.{{ axis }}_count + {{ axis }}s.gained, {{ axis }}_overlaps = s.{{ axis }}_overlaps + {{ axis }}s.overlapping{{ "," if not loop.last }}
{% endfor %}
FROM
{% for axis in axes %}
    (
        SELECT sum(d.n) AS n, sum(d.total) AS total,
               sum(sign(coalesce(f.n, 0) + d.n) - sign(coalesce(f.n, 0))) AS gained,
               sum(d.n * (2 * coalesce(f.n, 0) + d.n - 1)) AS overlapping
        FROM (
            {{ totals.sums(axis, batch, "r.sign") | indent(12) }}
        ) AS d
        {{ engine.lookup(schema ~ "._" ~ axis ~ "_sums", "f", "f." ~ axis ~ "_id = d." ~ axis ~ "_id", optional=true) }}
    ) AS {{ axis }}s{{ "," if not loop.last }}
{% endfor %}
WHERE s.only_row AND users.n IS NOT NULL
{% endcall %}
{% for axis in ["item", "user"] if model.may_cache(axis) %}
{% set cache = schema ~ "._" ~ axis ~ "_pairs" %}
{% if model.cache == "auto" %}
{# On PostgreSQL this would hold up a writer for minutes. Reads heed the flag, and a sync deletes the rows. #}
{% if engine.name == "duckdb" %}
{% call step("outgrown_" ~ axis ~ "_pairs") %}
DELETE FROM {{ cache }}
WHERE (SELECT {{ axis }}_cached AND NOT ({{ budget.fits(axis) }}) FROM {{ schema }}._state WHERE only_row)
{% endcall %}
{% endif %}
{% call step("outgrown_" ~ axis ~ "_flag") %}
UPDATE {{ schema }}._state SET {{ axis }}_cached = false
WHERE only_row AND {{ axis }}_cached AND NOT ({{ budget.fits(axis) }})
{% endcall %}
{% endif %}
{% set changes = "(SELECT * FROM " ~ batch ~ " AS b WHERE " ~ with_pairs ~ " AND " ~ pairs.is_cached(axis) ~ ")" %}
{{ engine.add_to(step, "_" ~ axis ~ "_pairs", ["a", "b"], pairs.SUMS, pairs.delta(axis, changes, schema ~ "._by_" ~ other[axis])) }}
{%- endfor %}
{% for axis in axes %}
{{ engine.add_to(step, "_" ~ axis ~ "_sums", [axis ~ "_id"], totals.SUMS, totals.sums(axis, batch, "r.sign")) }}
{%- set columns = "user_id, item_id, value" ~ (", copies, total" if axis == "user" else "") %}
{% call step("old_by_" ~ axis) %}
{{ engine.delete_keys(schema ~ "._by_" ~ axis, "(SELECT * FROM " ~ batch ~ " AS b WHERE b.sign = -1)") }}
{% endcall %}
{% call step("new_by_" ~ axis) %}
INSERT INTO {{ schema }}._by_{{ axis }} ({{ columns }})
SELECT {{ columns }} FROM {{ batch }} AS b WHERE b.sign = 1 ORDER BY {{ axis }}_id, {{ other[axis] }}_id
{% endcall %}
{% endfor %}
{%- endmacro %}
