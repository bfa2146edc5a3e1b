{# Following an application's table. Triggers and backfill read its rows through the same SELECT. #}
{% import "model/source.sql" as source with context %}
{% set guarded = model.attached and not model.attached.keyed %}

{# A column's collation must not decide which ids are the same. #}
{% macro id(followed, position, kind) -%}
{{ engine.as_id("r." ~ followed.columns[position] | identifier, kind) }}{{ ' COLLATE "binary"' if kind == "text" }}
{%- endmacro %}

{% macro projected(rows) -%}
{% set followed = model.attached %}
{# Through text, a FLOAT 0.7 stays 0.7. #}
{% set rating = "TRY_CAST(CAST(r." ~ followed.columns[2] | identifier ~ " AS text) AS double)" if followed.columns[2:] else "1e0" %}
SELECT {{ id(followed, 0, model.user_type) }} AS user_id, {{ id(followed, 1, model.item_type) }} AS item_id,
{% if followed.where %}
       -- A row for which the condition raises an error is left out, like one that is off the scale.
{# IS TRUE evaluates every operand. Under WHEN, DuckDB would skip some, in an order that it varies. #}
       CASE try(({{ followed.where }}) IS TRUE) WHEN true THEN {{ rating }} WHEN false THEN NULL ELSE CAST('NaN' AS double) END AS rating
{% else %}
       {{ rating }} AS rating
{% endif %}
FROM {{ rows }} AS r
{%- endmacro %}

{% macro views() -%}
{% set trust = model.attached_trust %}
{% call engine.view("_followed") %}
{{ projected(model.attached.sql_name) }}
{% endcall %}
{% if trust %}
{% call engine.view("_followed_trust") %}
SELECT {{ id(trust, 0, model.user_type) }} AS truster_id, {{ id(trust, 1, model.user_type) }} AS trustee_id FROM {{ trust.sql_name }} AS r
{% endcall %}
{% endif %}
{% call engine.view("_guarded_keys") %}
SELECT hash(user_id, item_id) AS key FROM {{ schema }}._followed{{ " WHERE false" if model.attached.keyed }}
{% endcall %}
{%- endmacro %}

{# Netted, so that an update of other columns logs nothing. #}
{% macro logged(event) -%}
{# Without a key, UPDATE ... FROM reports a row once for each match. If a key repeats, the table itself is read. #}
{% set doubtful = event == "UPDATE" and not model.attached.keyed %}
{# Not before the backfill, which would count the rows that it finds missing a second time. #}
{% set repeats -%}
EXISTS (
    SELECT 1 FROM ({{ projected("_old_rows") }}) WHERE NOT EXISTS (FROM {{ schema }}._gaps)
    GROUP BY user_id, item_id HAVING count(*) > 1
)
{%- endset %}
INSERT INTO {{ schema }}._log (user_id, item_id, value, sign)
SELECT user_id, item_id, value, sum(sign)
FROM (
{% for rows, absent, sign in [("_old_rows", "INSERT", -1), ("_new_rows", "DELETE", 1)] if event != absent %}
    SELECT *, {{ sign }} AS sign FROM (
{{ source.classed("(" ~ projected(rows) ~ ")") }}
    ){{ " WHERE NOT " ~ repeats if doubtful }}{{ " UNION ALL" if not loop.last }}
{% endfor %}
{% if doubtful %}
    UNION ALL
    {{ unlogged("(FROM (%s UNION ALL %s) WHERE %s)" % (projected("_old_rows"), projected("_new_rows"), repeats)) | indent(4) }}
{% endif %}
)
WHERE value IS NOT NULL
GROUP BY ALL
HAVING sum(sign) <> 0
{%- endmacro %}

{# Signed rows by which the table differs from the model, for `keys`. Only their count and their sum matter. #}
{% macro unlogged(keys) -%}
SELECT * FROM (
    SELECT *, 1 FROM {{ schema }}._source
    UNION ALL
    SELECT user_id, item_id, value, -sign FROM {{ schema }}._log
    UNION ALL
    SELECT user_id, item_id, unnest([value, CAST(total - CAST(value AS bigint) * copies AS integer), 0]), unnest([-copies, -1, 1])
    FROM {{ schema }}._by_user
)
SEMI JOIN {{ keys }} USING (user_id, item_id)
{%- endmacro %}

{#
  Without a primary key, one transaction can update a row that another deletes. Both would commit, and the
  log would be wrong for good. Each also changes the row's guard, so the second fails with a conflict.
#}
{% macro tables() -%}
{% if model.attached %}
CREATE TABLE {{ made("TABLE", "_guards") }} (key ubigint NOT NULL, changes bigint NOT NULL DEFAULT 0);
{% endif %}
{%- endmacro %}

{% macro keys(rows) %}SELECT hash(user_id, item_id) AS key FROM ({{ projected(rows) }}){% endmacro %}

{% macro touch_guards() -%}
UPDATE {{ schema }}._guards SET changes = changes + 1 WHERE key IN ({{ keys("_old_rows") }})
{%- endmacro %}

{# A row that comes to a key brings its own guard, since a fold may be removing the one that is there. #}
{% macro add_guards(event) -%}
INSERT INTO {{ schema }}._guards (key)
SELECT DISTINCT key FROM ({{ keys("_new_rows") }}){{ " ANTI JOIN (%s) USING (key)" % keys("_old_rows") if event == "UPDATE" }}
{%- endmacro %}

{#
  A hash of a deleted user's ids would still tell what they rated. Of the changed guards of a key that stays, one
  is enough: a snapshot too old to see it conflicts on another. `needed` is false if no fold is.
#}
{% macro prune_guards(needed="true") -%}
{% set changed = "changes > 0 AND " ~ needed %}
DELETE FROM {{ schema }}._guards
WHERE {{ changed }} AND rowid NOT IN (
    SELECT min(place) FROM (SELECT key, rowid AS place FROM {{ schema }}._guards WHERE {{ changed }})
    SEMI JOIN {{ schema }}._guarded_keys USING (key)
    GROUP BY key
)
{%- endmacro %}

{% macro recopy() -%}
SELECT {{ engine.passes(engine.ID_CHECKS) }};
{% if model.attached %}
DELETE FROM {{ schema }}._guards WHERE key NOT IN (FROM {{ schema }}._guarded_keys);
{{ prune_guards() }};
INSERT INTO {{ schema }}._guards (key) SELECT DISTINCT key FROM {{ schema }}._guarded_keys ANTI JOIN {{ schema }}._guards USING (key);
{% endif %}
{%- endmacro %}
