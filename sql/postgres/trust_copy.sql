{#
  A private copy of a followed trust table, since theirs may have no index on the trustee.
  Writers only append signed rows, so they share none. An edge exists while its rows sum above 0.
#}
{% import "model/source.sql" as source with context %}

{% macro table() -%}
CREATE TABLE {{ made("TABLE", "_trust_rows") }} (
    truster_id {{ engine.id_column(model.user_type) }} NOT NULL,
    trustee_id {{ engine.id_column(model.user_type) }} NOT NULL,
    copies integer NOT NULL
);
CREATE INDEX _trust_rows_by_trustee ON {{ schema }}._trust_rows (trustee_id, truster_id) INCLUDE (copies);
ALTER TABLE {{ schema }}._trust_rows REPLICA IDENTITY FULL;
{%- endmacro %}

{% macro fields(row) -%}
SELECT {{ schema }}._truster_of({{ row }}) AS truster_id, {{ schema }}._trustee_of({{ row }}) AS trustee_id
{%- endmacro %}

{% macro signed(rows, sign) -%}
SELECT e.truster_id, e.trustee_id, {{ sign }} FROM ({{ source.edges(rows) }}) AS e
{%- endmacro %}

{% macro append(rows, sign) -%}
INSERT INTO {{ schema }}._trust_rows
{{ signed(rows, sign) }}
{%- endmacro %}

{% macro recopy() -%}
WITH done AS (DELETE FROM {{ schema }}._trust_rows)
{{ append(schema ~ "._followed_trust", 1) }};
{%- endmacro %}

{% macro compact() -%}
WITH taken AS (
    DELETE FROM {{ schema }}._trust_rows
    WHERE (trustee_id, truster_id) IN (SELECT trustee_id, truster_id FROM {{ schema }}._trust_rows WHERE copies < 0)
    RETURNING *
)
INSERT INTO {{ schema }}._trust_rows
SELECT truster_id, trustee_id, sum(copies) FROM taken GROUP BY 1, 2 HAVING sum(copies) <> 0
{%- endmacro %}

{% macro differences() -%}
SELECT count(*) FROM (
    SELECT 1
    FROM (SELECT * FROM {{ schema }}._trust_rows UNION ALL {{ signed(schema ~ "._followed_trust", -1) }}) AS both_sides
    GROUP BY truster_id, trustee_id
    HAVING sum(copies) <> 0
) AS different
{%- endmacro %}
