{# Sync requests, rebuilds and chores, around the folds and the lock that lets only one of them run. #}
{% import "model/budget.sql" as budget with context %}
{% import "model/netting.sql" as netting with context %}
{% import "model/pagerank.sql" as pagerank with context %}
{% import "model/pairs.sql" as pairs with context %}
{% import "model/rebuild.sql" as rebuild with context %}
{% import "postgres/folding.sql" as folding with context %}
{% import "postgres/lock.sql" as lock with context %}
{% import "postgres/locking.sql" as locking with context %}
{% import "postgres/turns.sql" as turns with context %}

{% macro is_outgrown(axis) -%}
(NOT {{ pairs.is_cached(axis) }} AND EXISTS (SELECT FROM {{ schema }}._{{ axis }}_pairs))
{%- endmacro %}

{% macro planned_afresh() -%}
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = on SET work_mem = '128MB'
{%- endmacro %}

-- Readers may call it, since the views do so in their name.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_fail", ["text"], public=true) }}(message text) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = message;
END
$$;

{{ lock.functions() }}

{{ folding.functions() }}

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_rank", []) }}() RETURNS void
{{ planned_afresh() }} SET enable_nestloop = off
AS {% filter dollar_quoted %}
BEGIN
    -- The marks go first: trust or damping that changes during the computation still shows as newer.
    DELETE FROM {{ schema }}._trust_log;
    {{ pagerank.note_damping() | indent(4) }};
    DELETE FROM {{ schema }}._pageranks;
    INSERT INTO {{ schema }}._pageranks
    {{ pagerank.boosts() | indent(4) }};
END
{% endfilter %};

-- Recomputes everything from the ratings, beside readers and writers.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "rebuild", []) }}() RETURNS void
{{ planned_afresh() }} SET enable_nestloop = off
AS {% filter dollar_quoted %}
BEGIN
    PERFORM {{ schema }}._claim();
    {{ rebuild.clear() | trim | indent(4) }}
    {{ rebuild.ratings() | indent(4) }}
    {{ rebuild.summaries() | trim | indent(4) }}
    {{ budget.give_up_excess() | indent(4) }};
{% for axis in axes if model.may_cache(axis) %}
    IF {{ pairs.is_cached(axis) }} THEN
        {{ rebuild.fill_pairs(axis) | indent(8) }}
    END IF;
{% endfor %}
    PERFORM {{ schema }}._rank();
END
{% endfilter %};

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_fold_will_do", []) }}() RETURNS boolean
{{ engine.routine_options("STABLE") }}
AS {% filter dollar_quoted %}
BEGIN
    RETURN ({{ budget.fold_will_do() | indent(4) }});
END
{% endfilter %};

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_work", []) }}(
    OUT pending bigint, OUT backlog boolean, OUT incomplete boolean, OUT suspended boolean, OUT chores boolean,
    OUT rows_per_change double precision, OUT reads bigint
)
{{ engine.routine_options("STABLE") }}
AS {% filter dollar_quoted %}
BEGIN
    pending := (SELECT count(*) FROM {{ netting.all_of() }}) + (SELECT count(*) FROM {{ schema }}._unpaired);
    backlog := pending > {{ folding.BACKLOG }};
    incomplete := EXISTS (SELECT FROM {{ schema }}._gaps);
    suspended := EXISTS (SELECT FROM {{ schema }}._state WHERE only_row AND (user_suspended OR item_suspended));
    chores := {{ pagerank.is_behind() | indent(4) }}{% for axis in axes %} OR NOT suspended AND {{ is_outgrown(axis) }}{% endfor %};
    rows_per_change := coalesce((SELECT {{ budget.rows_per_change() }} FROM {{ schema }}._state WHERE only_row), 0);
    -- While the log has rows, every query function looks into this index, and no write or fold does.
    reads := pg_stat_get_numscans({{ (schema ~ "._log_by_item") | literal }}::regclass);
END
{% endfilter %};

-- What is too slow for a writer's turn. The caller holds the lock.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_do_chores", []) }}() RETURNS void
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
BEGIN
{% for axis in axes %}
    IF {{ is_outgrown(axis) }} THEN
        DELETE FROM {{ schema }}._{{ axis }}_pairs;
    END IF;
{% endfor %}
    IF {{ pagerank.is_behind() | indent(4) }} THEN
        PERFORM {{ schema }}._rank();
    END IF;
END
{% endfilter %};

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_sync_request", []) }}() RETURNS trigger
{{ planned_afresh() }}
AS {% filter dollar_quoted %}
BEGIN
    PERFORM {{ schema }}._claim();
    -- Inside another trigger, a rebuild could count rows that ours have yet to log.
    IF pg_trigger_depth() > 1 OR {{ schema }}._fold_will_do() THEN
        PERFORM {{ schema }}._fold(NULL);
        PERFORM {{ schema }}._do_chores();
    ELSE
        PERFORM {{ schema }}.rebuild();
    END IF;
    RETURN NULL;  -- a request is served, not stored
END
{% endfilter %};

CREATE OR REPLACE TRIGGER {{ made_trigger("icf_sync", schema ~ ".sync_requests") }}
BEFORE INSERT ON {{ schema }}.sync_requests FOR EACH ROW EXECUTE FUNCTION {{ schema }}._on_sync_request();

{{ turns.functions() }}

{% set emptied %}{{ schema }}._state, {{ schema }}._log{% for table in rebuild.DERIVED %}, {{ schema }}.{{ table }}{% endfor %}{% endset %}
-- TRUNCATE removes rows that its snapshot cannot see, so the model is emptied in the same way.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_truncate", []) }}() RETURNS trigger
{{ planned_afresh() }}
AS {% filter dollar_quoted %}
BEGIN
    {{ locking.truncate(emptied, "PERFORM " ~ schema ~ ".rebuild()") | indent(4) }}
    INSERT INTO {{ schema }}._state (ranked_damping) VALUES (-1);
    RETURN NULL;
END
{% endfilter %};

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_keep_settings", []) }}() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = 'the settings row cannot be deleted: UPDATE it, to DEFAULT if you like';
END
$$;

CREATE OR REPLACE TRIGGER {{ made_trigger("icf_keep_settings", schema ~ ".settings") }}
BEFORE DELETE OR TRUNCATE ON {{ schema }}.settings FOR EACH STATEMENT EXECUTE FUNCTION {{ schema }}._keep_settings();

-- Only a restore into standing tables inserts here. It also makes the triggers log every rating a second time.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_restore", []) }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
BEGIN
    INSERT INTO {{ schema }}._gaps VALUES ('its data were restored while its triggers were running');
    RETURN CASE WHEN NOT EXISTS (SELECT FROM {{ schema }}._model) THEN NEW END;
END
{% endfilter %};

CREATE OR REPLACE TRIGGER {{ made_trigger("icf_restore", schema ~ "._model") }}
BEFORE INSERT ON {{ schema }}._model FOR EACH ROW EXECUTE FUNCTION {{ schema }}._on_restore();
