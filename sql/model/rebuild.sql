{# Derived tables from scratch. Rows go by DELETE: after TRUNCATE, older snapshots would see no model. #}
{% import "model/budget.sql" as budget with context %}
{% import "model/netting.sql" as netting with context %}
{% import "model/pairs.sql" as pairs with context %}
{% import "model/source.sql" as source with context %}
{% import "model/totals.sql" as totals with context %}
{% set DERIVED = ["_by_user", "_by_item", "_user_sums", "_item_sums", "_user_pairs", "_item_pairs"] + ["_unpaired"] * (engine.name == "postgres") %}

{% macro clear() -%}
{% for table in DERIVED %}
DELETE FROM {{ schema }}.{{ table }};
{% endfor %}
{%- endmacro %}

{# The folded ratings. The log is emptied in the snapshot that the ratings are read in.
   `stand_in` is a relation to read in place of the recommender's own table. #}
{% macro ratings(stand_in=none) -%}
{% import engine.name ~ "/following.sql" as following with context %}
DELETE FROM {{ schema }}._gaps;
{{ following.recopy() }}
{{ engine.in_one_snapshot_with("DELETE FROM " ~ schema ~ "._log") }}
INSERT INTO {{ schema }}._by_user (user_id, item_id, value, copies, total)
{{ netting.folded("(" ~ source.rows(stand_in) ~ ")" if stand_in else schema ~ "._source") }}
ORDER BY 1, 2;
{%- endmacro %}

{# What follows from `_by_user`, short of the pairs, and the choice of which pairs to keep. #}
{% macro summaries() -%}
INSERT INTO {{ schema }}._by_item (item_id, user_id, value)
SELECT item_id, user_id, value FROM {{ schema }}._by_user ORDER BY item_id, user_id;
{% for axis in axes %}
INSERT INTO {{ schema }}._{{ axis }}_sums ({{ axis }}_id, n, total, squares)
{{ totals.sums(axis, schema ~ "._by_" ~ axis) }}
ORDER BY 1;
{% endfor %}
{{ state() }}
{%- endmacro %}

{% macro recounted_state() -%}
SELECT users.n, users.total{% for axis in axes %}, {{ axis }}s.{{ axis }}_count, {{ axis }}s.{{ axis }}_overlaps{% endfor %}

FROM
{% for axis in axes %}
    (
        SELECT coalesce(sum(n), 0) AS n, coalesce(sum(total), 0) AS total, count(*) AS {{ axis }}_count,
               coalesce(sum(n * (n - 1)), 0) AS {{ axis }}_overlaps
        FROM {{ schema }}._{{ axis }}_sums
    ) AS {{ axis }}s{{ "," if not loop.last }}
{% endfor %}
{%- endmacro %}

{% macro state() -%}
UPDATE {{ schema }}._state
SET n = r.n, total = r.total{% for axis in axes %}, {{ axis }}_count = r.{{ axis }}_count, {{ axis }}_overlaps = r.{{ axis }}_overlaps{% endfor %}

FROM (
    {{ recounted_state() | trim | indent(4) }}
) AS r
WHERE only_row;
{% for axis in ["item", "user"] %}
UPDATE {{ schema }}._state SET {{ axis }}_suspended = false, {{ axis }}_cached = {{ budget.fits(axis) if model.may_cache(axis) else "false" }} WHERE only_row;
{% endfor %}
{%- endmacro %}

{# Both orders of every pair of `folded`, sorted, so that one key's rows lie together. #}
{% macro sorted_pairs(axis, folded, in_order) -%}
SELECT * FROM (
    {{ pairs.mirrored(pairs.built_half(axis, folded, in_order)) | indent(4) }}
) AS p
ORDER BY p.a, p.b
{%- endmacro %}

{# In a scratch DuckDB: the two tables that the pairs are built from. #}
{% macro scratch_ratings(axis, parquet) -%}
CREATE TABLE folded AS FROM read_parquet({{ parquet | literal }});
CREATE TABLE in_order AS FROM folded ORDER BY {{ axis }}_id;
{%- endmacro %}

{% macro fill_pairs(axis) -%}
INSERT INTO {{ schema }}._{{ axis }}_pairs
{{ sorted_pairs(axis, schema ~ "._by_" ~ other[axis], schema ~ "._by_" ~ axis) }};
{%- endmacro %}
