{# The model as queries over Parquet files, which are replaced and never changed. #}
{% import "model/budget.sql" as budget with context %}
{% import "model/netting.sql" as netting with context %}
{% import "model/pairs.sql" as pairs with context %}
{% import "model/rebuild.sql" as rebuild with context %}
{% import "model/source.sql" as source with context %}
{% set user, item = engine.id_type(model.user_type), engine.id_type(model.item_type) %}

{# No rows, in the shape of a table that this model does not have. #}
{% macro empty(table) -%}
{% set id = user if table.startswith("user") else item %}
{% set columns = {
    "log": {"user_id": user, "item_id": item, "value": "integer", "sign": "integer"},
    "trust": {"truster_id": user, "trustee_id": user},
    "pageranks": {"user_id": user, "boost": "double"},
    "blocks": {"heavy_id": id, "blocks": "bigint", "block": "bigint"},
}.get(table.split("_")[-1]) or dict({"a": id, "b": id}, **{}.fromkeys(pairs.SUMS, "bigint")) %}
SELECT {% for name, type in columns.items() %}CAST(NULL AS {{ type }}) AS {{ name }}{{ ", " if not loop.last }}{% endfor %} WHERE false
{%- endmacro %}

{% macro one_row(values) -%}
SELECT {% for name, value in values.items() %}{{ value | literal }} AS {{ name }}, {% endfor %}true AS only_row
{%- endmacro %}

{% macro folded() %}{{ netting.folded("(" ~ source.rows() ~ ")") }}{% endmacro %}
{% macro counts() %}{{ rebuild.recounted_state() }}{% endmacro %}
{% macro built_pairs(axis) %}{{ pairs.mirrored(pairs.built_half(axis, "_by_" ~ other[axis])) }}{% endmacro %}

{# What a scale is inferred from. #}
{% macro spread() -%}
SELECT min(rating) AS lowest, max(rating) AS highest, count(*) AS count, bool_or(rating <> floor(rating)) AS fractions FROM ratings
{%- endmacro %}

{% macro fitting(axis) -%}
SELECT {{ budget.fits(axis) }} AS fits, {{ budget.pair_bound(axis) }} AS at_most FROM _state
{%- endmacro %}

{#
  The ids that bring more than one of `parts` equal parts of a join's work, with a row for each of their
  blocks. Work is the rows that ask for an id, times the rows that it has, or times a number that is the
  same for all. So there are at most 4 * `parts` rows here, however large the model.
#}
{% macro blocks(axis, parts, asking) -%}
WITH work AS (
    SELECT heavy_id, n, asking, asking * n AS joined
    FROM (
    {% if asking %}
        {# The sums are the new ones, and so lack what `asking` deletes. #}
        SELECT a.{{ axis }}_id AS heavy_id, coalesce(s.n, 0) + a.n AS n, {{ engine.real("a.n") }} AS asking
        FROM {{ asking }} AS a
        LEFT JOIN _{{ axis }}_sums AS s ON s.{{ axis }}_id = a.{{ axis }}_id
    {% else %}
        SELECT {{ axis }}_id AS heavy_id, n, {{ engine.real("n") }} AS asking FROM _{{ axis }}_sums
    {% endif %}
    )
)
SELECT heavy_id, blocks, explode(sequence(0, blocks - 1)) AS block
FROM (
    SELECT w.heavy_id, least(ceil({{ parts }} * greatest(w.joined / g.joined, w.asking / g.asking)), w.n) AS blocks
    FROM work AS w
    CROSS JOIN (SELECT sum(joined) AS joined, sum(asking) AS asking FROM work) AS g
    WHERE w.n > 100
)
WHERE blocks > 1
{%- endmacro %}

{% macro recommend(method, n) -%}
{% import "api/bulk.sql" as bulk with context %}
{% set none_given = "CAST(NULL AS array<" ~ item ~ ">)" %}
SELECT user_id, CAST(rank AS bigint) AS rank, item_id, score, source
FROM (
    {{ bulk.recommend(method, "SELECT user_id FROM _user_sums", {
        "n": n, "skip": 0, "among": none_given, "exclude": none_given, "include_rated": "false", "min_support": 1}) | indent(4) }}
)
{%- endmacro %}
