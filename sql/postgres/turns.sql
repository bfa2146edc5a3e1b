{#
  Folding by writers. Every `fold_after`-th write earns its transaction a turn, which it takes as it
  commits. So the fold lock is never held while an application thinks or waits, a long transaction
  folds once, and no statement_timeout counts the work.
#}
{% set after = model.folds_after("postgres") %}
{% set turns = schema ~ "._turns" %}
{# The name of a setting that lasts as long as the transaction: how many ratings its turn may fold. #}
{% set allowance = "'icfsql.turn_' || CAST(CAST(" ~ (turns | literal) ~ " AS regclass) AS oid)" %}

-- It never waits and never fails: what is left in the log is still counted by every read.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_take_turn", ["bigint"]) }}(key_limit bigint) RETURNS void
{{ engine.routine_options() }} SET lock_timeout = '20ms'
AS {% filter dollar_quoted %}
BEGIN
    IF {{ schema }}._try_claim() THEN
        PERFORM {{ schema }}._fold(key_limit);
    END IF;
EXCEPTION
    WHEN lock_not_available THEN NULL;
    WHEN OTHERS THEN RAISE WARNING 'icfsql could not fold its log (%): run icfsql verify', SQLERRM;
END
{% endfilter %};

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_commit", []) }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
DECLARE
    earned bigint := coalesce(CAST(nullif(current_setting({{ allowance }}, true), '') AS bigint), 0);
BEGIN
    PERFORM set_config({{ allowance }}, '', true);
    PERFORM {{ schema }}._take_turn(least(earned, {{ [2 * after, 250] | max }}));
    RETURN NULL;
END
{% endfilter %};

-- A constraint trigger cannot be replaced, and a sound one is left alone so that no writer waits.
{% set trigger = made_trigger("icf_turn", turns) %}
DO {% filter dollar_quoted %}
BEGIN
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = {{ turns | literal }}::regclass AND tgenabled IN ('O', 'A')) THEN
        DROP TRIGGER IF EXISTS {{ trigger }} ON {{ turns }};
        CREATE CONSTRAINT TRIGGER {{ trigger }} AFTER INSERT ON {{ turns }} INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION {{ schema }}._on_commit();
    END IF;
END
{% endfilter %};

-- Called by the write whose turn it is, which added `logged` rows to the log.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_fold_if_free", ["bigint"]) }}(logged bigint DEFAULT 1) RETURNS void
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
DECLARE
    earned bigint;
    address tid;
BEGIN
    -- Under an older snapshot, to read the log could cause a serialization failure.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RETURN;
    END IF;
{% if after == 1 %}
    -- Never a rebuild: it would count rows that another trigger of this statement has yet to log.
    PERFORM {{ schema }}._take_turn(NULL);
{% else %}
    IF current_setting('icfsql.maintenance', true) = 'on'
       OR pg_sequence_last_value({{ (schema ~ "._worker_until") | literal }}) > extract(epoch FROM clock_timestamp()) THEN
        RETURN;
    END IF;
    -- More than such writes add between turns, so that a backlog drains and no one pays for all of it.
    earned := CAST(nullif(current_setting({{ allowance }}, true), '') AS bigint);
    PERFORM set_config({{ allowance }}, CAST(coalesce(earned, 0) + {{ after }} * (logged + 1) AS text), true);
    IF earned IS NULL THEN
        INSERT INTO {{ turns }} DEFAULT VALUES RETURNING ctid INTO address;
        DELETE FROM {{ turns }} WHERE ctid = address;  -- its trigger fires all the same
    END IF;
{% endif %}
END
{% endfilter %};
