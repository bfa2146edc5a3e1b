{#
  Which pair caches fit. A side has at most count * (count - 1) rows, and at most one for each two
  ratings that share a key of the other side. Both bounds follow from `_state` without a scan.
#}
{% macro pair_bound(axis) -%}
least({{ engine.real(axis ~ "_count") }} * ({{ axis }}_count - 1), {{ other[axis] }}_overlaps)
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

{% macro in_proportion() -%}
{{ pair_bound("user") }} <= 1000000 + 20 * n
{%- endmacro %}

{# Work is counted in pair rows written. A rating's own rows cost about four of them. #}
{% set PER_RATING = 4 %}

{# A change touches two pair rows for each rating that shares its other key. #}
{% macro rows_per_change() -%}
{{ PER_RATING }}{% for axis in axes %} + CASE WHEN {{ axis }}_cached THEN 2.0 * {{ other[axis] }}_overlaps / (n + 1) ELSE 0 END{% endfor %}
{%- endmacro %}

{#
  Whether to fold the log, and not to rebuild, which writes every row at about half the cost for each.
  A key that is not whole means that writes were missed or logged twice, which only a rebuild mends.
#}
{% macro fold_will_do() -%}
{% import "model/netting.sql" as netting with context %}
{% set rebuild %}{{ PER_RATING }} * n{% for axis in axes %} + CASE WHEN {{ axis }}_cached THEN {{ pair_bound(axis) }} ELSE 0 END{% endfor %}{% endset %}
SELECT CASE
    WHEN EXISTS (SELECT 1 FROM {{ schema }}._gaps) THEN false
    WHEN (SELECT count(*) FROM {{ netting.all_of() }}) > 100 + ({{ rebuild }}) / (2 * ({{ rows_per_change() }})) THEN false
    ELSE NOT EXISTS (
        {{ netting.logged_keys(whole=false) | indent(8) }}
    )
END
FROM {{ schema }}._state
WHERE only_row
{%- endmacro %}
