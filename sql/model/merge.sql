{# A second load. A stored rating gives way unless it is the same, or is dated later than the new one.
   `extended` says that the user has added columns to the table. #}
{% import engine.name ~ "/writes.sql" as writes with context %}

{% macro ratings(rows, extended) -%}
{{ writes.upsert("ratings", rows, ["user_id", "item_id"], ["rating", "rated_at"],
    "(t.rating IS DISTINCT FROM excluded.rating OR t.rated_at IS DISTINCT FROM excluded.rated_at)"
    ~ " AND (t.rated_at > excluded.rated_at) IS NOT TRUE", in_place=extended) }}
{%- endmacro %}

{% macro items(rows, extended) -%}
{{ writes.upsert("items", rows, ["item_id"], ["title"], "t.title IS DISTINCT FROM excluded.title") }}
{%- endmacro %}

{% macro trust(rows, extended) -%}
INSERT INTO {{ schema }}.trust (truster_id, trustee_id) SELECT truster_id, trustee_id FROM {{ rows }} AS s ON CONFLICT DO NOTHING;
{%- endmacro %}
