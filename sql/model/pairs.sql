{#
  Six sums serve every method. For two users they run over the items both rated, and for two items
  over the users who rated both: `axis` says which. They are bilinear in signed rating rows, so

      pairs now = cache + present x log + log x folded

  and the same terms, with an empty cache and every row taken as pending, answer without a cache.
#}
{% import "model/netting.sql" as netting with context %}
{% set SUMS = ["n", "sum_a", "sum_b", "sum_aa", "sum_bb", "sum_ab"] %}
{% set MIRROR = {"n": "n", "sum_a": "sum_b", "sum_b": "sum_a", "sum_aa": "sum_bb", "sum_bb": "sum_aa", "sum_ab": "sum_ab"} %}

{# What one co-rating, of values `a` and `b`, adds to a sum. #}
{% macro term(sum, sign, a, b) -%}
{{ ([sign] + {"n": [], "sum_a": [a], "sum_b": [b], "sum_aa": [a, a], "sum_bb": [b, b], "sum_ab": [a, b]}[sum]) | join(" * ") }}
{%- endmacro %}

{% macro terms(sums, sign, a, b) -%}
{% for sum in sums %}{{ term(sum, sign, a, b) }} AS {{ sum }}{{ ", " if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro is_cached(axis) -%}
(SELECT {{ axis }}_cached FROM {{ schema }}._state WHERE only_row)
{%- endmacro %}

{# The stored side, in exact integers ------------------------------------------------------------ #}

{# Terms with a < b. Each (left, right, sign) joins two sets of rows; `left` drives, so it is the small one. #}
{% macro half_sums(axis, joins) -%}
{% set key, via = axis ~ "_id", other[axis] ~ "_id" %}
SELECT t.a, t.b{% for sum in SUMS %}, CAST(sum({{ term(sum, "t.sign", "t.value_a", "t.value_b") }}) AS bigint) AS {{ sum }}{% endfor %}

FROM (
{% for join in joins %}
    {% set a, b = ("y", "x") if join.swapped else ("x", "y") %}
    SELECT {{ a }}.{{ key }} AS a, {{ b }}.{{ key }} AS b, CAST({{ join.sign }} AS bigint) AS sign, {{ a }}.value AS value_a, {{ b }}.value AS value_b
    FROM {{ join.left }} AS x
    {% if join.indexed %}
    {{ engine.lookup(join.right, "y", "y." ~ via ~ " = x." ~ via) }}
    {% else %}
    {{ engine.join_many(join.right, "y", "y." ~ via ~ " = x." ~ via, other[axis]) }}
    {% endif %}
    WHERE {{ a }}.{{ key }} < {{ b }}.{{ key }}
    {% if not loop.last %}
    UNION ALL
    {% endif %}
{% endfor %}
) AS t
GROUP BY t.a, t.b
{%- endmacro %}

{% macro mirrored(half) -%}
WITH half AS (
    {{ half | indent(4) }}
)
{{ engine.both("half", ["a", "b"] + MIRROR | list, ["b", "a"] + MIRROR.values() | list) }}
{%- endmacro %}

{#
  Pairs with a < b, from scratch. `in_order` holds the rows of `folded` too, sorted by `axis`. Read that way,
  one key's pairs are summed together, which takes a fraction of the time and the memory.
#}
{% macro built_half(axis, folded, in_order=none) -%}
{{ half_sums(axis, [{"left": in_order or folded, "right": folded, "sign": "1", "swapped": false, "indexed": false}]) }}
{%- endmacro %}

{# What netted `changes` add to the pairs of `folded`. #}
{% macro delta(axis, changes, folded) -%}
{{ mirrored(half_sums(axis, [
    {"left": changes, "right": folded, "sign": "x.sign", "swapped": false, "indexed": true},
    {"left": changes, "right": folded, "sign": "x.sign", "swapped": true, "indexed": true},
    {"left": changes, "right": changes, "sign": "x.sign * y.sign", "swapped": false, "indexed": false},
])) }}
{%- endmacro %}

{# The reading side, in doubles, which hold these whole numbers exactly up to 2^53 ---------------- #}

{#
  Joins rows `x` of `left` to the rows `y` whose co-ratings the cache lacks. `left` has the other axis's id,
  and `pending`. The caller gives the select list, for the sign of `y`. `logged` may give a quicker way to
  join `x` to the log. `few` says that `left` is a small part of the ratings.
#}
{% macro uncached_co_ratings(axis, left, where, few=true, logged=none) -%}
{% set via = other[axis] ~ "_id" %}
{% set on = "y." ~ via ~ " = x." ~ via %}
{% set any_pending = "EXISTS (SELECT 1 FROM " ~ netting.all_of() ~ ")" %}
{% set stale = "SELECT * FROM " ~ left ~ " AS w WHERE w.pending OR NOT " ~ is_cached(axis) %}
SELECT {{ caller("y.sign") | trim | indent(7) }}
{% if logged %}
FROM {{ logged }}
{% else %}
FROM {{ left }} AS x
{{ engine.lookup(schema ~ "._changes", "y", on) }}
{% endif %}
WHERE {{ where }}{{ engine.only_if(any_pending) }}
UNION ALL
SELECT {{ caller("1") | trim | indent(7) }}
FROM {{ engine.few(stale) if few else "(" ~ stale ~ ")" }} AS x
{{ engine.lookup(schema ~ "._by_" ~ other[axis], "y", on) }}
WHERE {{ where }}{{ engine.only_if("(NOT " ~ is_cached(axis) ~ " OR " ~ any_pending ~ ")") }}
{%- endmacro %}

{#
  The present sums (a, b, sums...) of every pair whose `a` is in `anchors` and whose `b` is in
  `partners`. Both name relations of distinct ids; without one, that side is unrestricted.
  `boosts` names a relation (user_id, boost), and adds the sums of boost and of boost * (a - b).
  No cache can hold those, but only users who have a boost cost anything.
#}
{% macro present(axis, anchors=none, partners=none, sums=SUMS, boosts=none) -%}
{% set key = axis ~ "_id" %}
{% set rows -%}
(SELECT user_id, item_id, value, 1 AS sign, false AS pending FROM {{ schema }}._by_{{ axis }} UNION ALL SELECT *, true FROM {{ schema }}._net_changes)
{%- endset %}
{% set left -%}
{% if not anchors %}
{{ rows }}
{%- elif engine.name == "duckdb" and not model.keys_repeat %}
{# No join's filter reaches below a GROUP BY there, so the whole log would be netted. #}
(SELECT r.user_id, r.item_id, r.value, CAST(sum(r.sign) AS integer) AS sign, r.pending
 FROM {{ anchors }} AS k JOIN {{ schema }}._{{ axis }}_rows AS r USING ({{ key }}) GROUP BY ALL HAVING sum(r.sign) <> 0)
{%- else %}
(SELECT r.* FROM {{ anchors }} AS k {{ engine.lookup(rows, "r", "r." ~ key ~ " = k." ~ key) }})
{%- endif %}
{%- endset %}
{# With an index, just the wanted pairs are fetched, and just the partners' changes. #}
{% set by_pair = anchors and partners and engine.has_indexes %}
{% set logged -%}
{% if by_pair %}
{% set via = other[axis] ~ "_id" %}
{{ partners }} AS q
{{ engine.lookup(schema ~ "._net_changes", "y", "y." ~ key ~ " = q." ~ key) }}
CROSS JOIN {{ anchors }} AS k
{{ engine.lookup(rows, "x", "x." ~ key ~ " = k." ~ key ~ " AND x." ~ via ~ " = y." ~ via) }}
{%- endif %}
{%- endset %}
{% set unboosted = ", 0 AS boost, 0 AS boosted_difference" if boosts else "" %}
SELECT t.a, t.b{% for sum in sums + (["boost", "boosted_difference"] if boosts else []) %}, sum(t.{{ sum }}) AS {{ sum }}{% endfor %}

FROM (
    SELECT c.a, c.b{% for sum in sums %}, {{ engine.real("c." ~ sum) }} AS {{ sum }}{% endfor %}{{ unboosted }}
    {% if anchors %}
    FROM {{ anchors }} AS k{{ " CROSS JOIN " ~ partners ~ " AS q" if by_pair }}
    {{ engine.lookup(schema ~ "._" ~ axis ~ "_pairs", "c", "c.a = k." ~ key ~ (" AND c.b = q." ~ key if by_pair else "")) }}
    {% else %}
    FROM {{ schema }}._{{ axis }}_pairs AS c
    {% endif %}
    WHERE true{{ engine.only_if(is_cached(axis)) }}
    UNION ALL
    {% if engine.name == "postgres" %}
    {% import "postgres/unpaired.sql" as unpaired with context %}
    SELECT c.a, c.b{% for sum in sums %}, {{ engine.real("c." ~ sum) }}{% endfor %}{{ unboosted }}
    FROM {{ anchors ~ " AS k CROSS JOIN LATERAL " if anchors }}(
        {{ unpaired.terms(axis, anchors and "k." ~ key) | indent(8) }}
    ) AS c
    UNION ALL
    {% endif %}
    {% set lacking %}
    {% call(sign) uncached_co_ratings(axis, left, "x." ~ key ~ " <> y." ~ key, few=anchors, logged=logged) %}
    x.{{ key }}, y.{{ key }}, {{ terms(sums, engine.real("x.sign * " ~ sign), "x.value", "y.value") }}{{ unboosted }}
    {% endcall %}
    {% endset %}
    {{ lacking | indent(4) }}
    {% if boosts %}
    UNION ALL
    SELECT x.item_id, y.item_id{% for sum in sums %}, 0{% endfor %},
           w.boost * x.sign * y.sign, w.boost * x.sign * y.sign * (x.value - y.value)
    FROM {{ left }} AS x
    {{ engine.lookup(boosts, "w", "w.user_id = x.user_id") }}
    {{ engine.lookup(schema ~ "._user_rows", "y", "y.user_id = w.user_id") }}
    WHERE x.item_id <> y.item_id{{ engine.only_if("EXISTS (SELECT 1 FROM " ~ boosts ~ " AS w)") }}
    {% endif %}
) AS t
{% if partners %}
WHERE {{ engine.is_in("t.b", "SELECT " ~ key ~ " FROM " ~ partners) }}
{% endif %}
GROUP BY t.a, t.b
HAVING sum(t.n) > 0
{%- endmacro %}
