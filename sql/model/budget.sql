{#
  Which pair caches fit. A side has at most count * (count - 1) rows, and at most one for each two
  ratings that share a key of the other side. Both bounds follow from `_state` without a scan.
#}
{% macro pair_bound(axis) -%}
least({{ engine.real(axis ~ "_count") }} * ({{ axis }}_count - 1), {{ other[axis] }}_overlaps)
{%- endmacro %}

{% macro cached_pairs() -%}
{% for axis in axes %}CASE WHEN {{ axis }}_cached THEN {{ pair_bound(axis) }} ELSE 0 END{{ " + " if not loop.last }}{% endfor %}
{%- endmacro %}

{#
  The item side comes first: the default predictor and the Slope One family read it. Few calls read the user
  side, so it is also left out where it would dwarf the ratings, as it does around one best seller.
#}
{% macro fits(axis) -%}
{% set budget = model.budget_pairs(engine.name) %}
{% if model.cache != "auto" -%}
true
{%- elif axis == "item" -%}
{{ pair_bound("item") }} <= {{ budget }}
{%- else -%}
{{ pair_bound("user") }} + CASE WHEN item_cached THEN {{ pair_bound("item") }} ELSE 0 END <= {{ budget }} AND {{ in_proportion() }}
{%- endif %}
{%- endmacro %}

{# Folds let a forced cache grow. A rebuild that cannot refuse gives it up instead. #}
{% macro give_up_excess() -%}
UPDATE {{ schema }}._state SET user_cached = false, item_cached = false
WHERE only_row AND {{ cached_pairs() }} > {{ model.budget_pairs(engine.name) }}
{%- endmacro %}

{% macro in_proportion() -%}
{{ pair_bound("user") }} <= 1000000 + 20 * n
{%- endmacro %}

{# Work is counted in pair rows written. A rating's own rows cost about four of them. #}
{% set PER_RATING = 4 %}

{# A change touches two pair rows for each rating that shares its other key. #}
{% macro rows_per_change() -%}
{{ PER_RATING }}{% for axis in axes %} + CASE WHEN {{ axis }}_cached OR {{ axis }}_suspended THEN 2.0 * {{ other[axis] }}_overlaps / (n + 1) ELSE 0 END{% endfor %}
{%- endmacro %}

{# The same for each of `keys` (user_id, item_id), if they are folded in their order. #}
{% macro rows_written(keys) -%}
{% import "model/pairs.sql" as pairs with context %}
SELECT k.user_id, k.item_id, {{ PER_RATING }}
{% for axis in axes if model.may_cache(axis) %}
{% set via = other[axis] ~ "_id" %}
    + CASE WHEN {{ pairs.is_cached(axis) }} THEN 2 * (
        coalesce((SELECT s.n FROM {{ schema }}._{{ other[axis] }}_sums AS s WHERE s.{{ via }} = k.{{ via }}), 0)
        + row_number() OVER (PARTITION BY k.{{ via }} ORDER BY k.{{ axis }}_id) - 1
    ) ELSE 0 END
{% endfor %}
    AS rows_written
FROM {{ keys }} AS k
{%- endmacro %}

{# The length of log past which a rebuild is less work. It writes every row, at about half the cost for each. #}
{% macro worth_folding() -%}
100 + ({{ PER_RATING }} * n + {{ cached_pairs() }}) / (2 * ({{ rows_per_change() }}))
{%- endmacro %}

{# A key that is not whole means that writes were missed or logged twice, which only a rebuild mends. #}
{% macro fold_will_do() -%}
{% import "model/netting.sql" as netting with context %}
SELECT CASE
    WHEN EXISTS (SELECT 1 FROM {{ schema }}._gaps) OR user_suspended OR item_suspended THEN false
    WHEN (SELECT count(*) FROM {{ netting.all_of() }}) > {{ worth_folding() }} THEN false
    ELSE NOT EXISTS (
        {{ netting.logged_keys(whole=false) | indent(8) }}
    )
END
FROM {{ schema }}._state
WHERE only_row
{%- endmacro %}
