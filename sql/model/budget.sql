{#
  Which pair caches fit. A side has at most count * (count - 1) rows, and at most one for each two
  ratings that share a key of the other side. Both bounds follow from `_state` without a scan.
#}
{% macro pair_bound(axis) -%}
least({{ engine.real(axis ~ "_count") }} * ({{ axis }}_count - 1), {{ other[axis] }}_overlaps)
{%- endmacro %}

{# The item side comes first: the default predictor and the Slope One family read it. #}
{% macro fits(axis) -%}
{% set budget = model.budget_pairs(engine.name) %}
{% if model.cache != "auto" -%}
true
{%- elif axis == "item" -%}
{{ pair_bound("item") }} <= {{ budget }}
{%- else -%}
{{ pair_bound("user") }} + CASE WHEN item_cached THEN {{ pair_bound("item") }} ELSE 0 END <= {{ budget }}
{%- endif %}
{%- endmacro %}

{# Work for a fold of the whole log, as a share of the work for a rebuild. #}
{% macro fold_is_cheaper() -%}
SELECT (SELECT count(*) FROM {{ schema }}._log) <= 100 + n / {{ engine.fold_to_rebuild_cost }}
FROM {{ schema }}._state
WHERE only_row
{%- endmacro %}
