{#
  Folding by writers. Every `fold_after`-th change earns its transaction a turn, which it takes as it
  commits. So the fold lock is never held while an application thinks or waits, and a long transaction
  folds once. A turn ends by the clock, whatever is left.
#}
{% import "model/budget.sql" as budget with context %}
{% import "model/netting.sql" as netting with context %}
{% from "postgres/folding.sql" import BACKLOG with context %}
{% set eager = model.folds_by_trigger("postgres") and model.folds_after("postgres") == 1 %}
{# An eager model folds after each statement. Its turns are for writes that fire no statement trigger. #}
{% set after = 100 if eager else model.folds_after("postgres") %}
{% set turns, writes = schema ~ "._turns", (schema ~ "._writes") | literal %}
{# The name of a setting that lasts as long as the transaction: how many changes have earned its turn. #}
{% set allowance = "'icfsql.turn_' || CAST(CAST(" ~ (turns | literal) ~ " AS regclass) AS oid)" %}
{# Its predicate locks would make two SERIALIZABLE writers conflict. #}
{% set MAY_READ_LOG = "(current_setting('transaction_isolation') <> 'serializable')" %}

{# Each of the first changes buys time to update its pairs. Those of a bulk write buy time for the ratings alone. #}
{% set SECONDS_WITH_PAIRS, SECONDS_WITHOUT, FIRST_CHANGES = 0.007, 0.00005, [after, 30] | max %}
{# The clock is read between steps. A step is what a cold cache takes in about a third of the turn. #}
{% set STEP_ROWS_PER_SECOND, LARGEST_STEP = 16000, 200000 %}

{#
  In a trigger that has logged the changes to `count` rows. A worker relieves all but a bulk write, whose
  backlog would slow every read from its commit until the worker was through.
#}
{% macro earn(count) -%}
{% if model.folds_by_trigger("postgres") %}
IF (
    to_timestamp(pg_sequence_last_value({{ (schema ~ "._worker_until") | literal }})) > clock_timestamp()
    AND pg_stat_get_xact_tuples_inserted({{ (schema ~ "._log") | literal }}::regclass) <= {{ BACKLOG }}
) IS NOT TRUE THEN
    PERFORM {{ schema }}._earn_turn({{ count }});
END IF;
{%- endif %}
{%- endmacro %}

{# In a statement trigger of an eager model. #}
{% macro fold_eagerly() -%}
IF {{ MAY_READ_LOG }} THEN
    PERFORM {{ schema }}._take_turn(NULL) WHERE EXISTS (SELECT FROM {{ netting.all_of() }});
END IF;
{%- endmacro %}

{% macro functions() -%}
-- Folds as many ratings as write `row_limit` rows. If one alone writes more, its pairs are left for later steps.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_fold_step", ["bigint"]) }}(row_limit bigint) RETURNS boolean
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
DECLARE
    waiting bigint;
    fitting bigint;
BEGIN
    IF {{ schema }}._pair_up(row_limit) THEN
        RETURN true;
    END IF;
    SELECT count(*), count(*) FILTER (WHERE spent <= row_limit) INTO waiting, fitting
    FROM (
        SELECT sum(w.rows_written) OVER (ORDER BY w.user_id, w.item_id) AS spent
        FROM (
            {{ budget.rows_written("(%s LIMIT row_limit / %d)" % (netting.logged_keys(whole=true), budget.PER_RATING)) | indent(12) }}
        ) AS w
    ) AS w;
    RETURN waiting > 0 AND {{ schema }}._fold(greatest(fitting, 1), fitting = 0) > 0;
END
{% endfilter %};

-- Folds for `seconds`, or everything if that is NULL. It never fails: what is left in the log
-- is still counted by every read. Nor does it rebuild, which would count rows that a trigger has yet to log.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_take_turn", ["double precision"]) }}(seconds double precision) RETURNS void
{{ engine.routine_options() }} SET lock_timeout = '20ms'
AS {% filter dollar_quoted %}
DECLARE
    began timestamptz := clock_timestamp();
    row_limit bigint := least(seconds * {{ STEP_ROWS_PER_SECOND }}, {{ LARGEST_STEP }});
BEGIN
    -- A bulk write can afford to outlast another's turn, and so not leave its backlog to the readers.
    WHILE NOT {{ schema }}._try_claim() LOOP
        IF seconds IS NULL OR seconds < 2 OR clock_timestamp() > began + interval '100 ms' THEN
            RETURN;
        END IF;
        PERFORM pg_sleep(0.002);
    END LOOP;
    IF seconds IS NULL THEN
        PERFORM {{ schema }}._fold(NULL);
        RETURN;
    END IF;
    PERFORM {{ schema }}._suspend_pairs(seconds);
    WHILE {{ schema }}._fold_step(row_limit) AND clock_timestamp() < began + seconds * interval '1 s' LOOP
    END LOOP;
EXCEPTION
    -- Under REPEATABLE READ the claim fails if another fold has committed since the snapshot.
    WHEN lock_not_available OR serialization_failure OR read_only_sql_transaction THEN NULL;
    WHEN OTHERS THEN RAISE WARNING 'icfsql could not fold its log (%): run icfsql verify', SQLERRM;
END
{% endfilter %};

-- A timeout cannot be caught, so a turn keeps well within the time that is left. A transaction has only one.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_take_earned_turn", []) }}() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
DECLARE
    earned bigint := coalesce(CAST(nullif(current_setting({{ allowance }}, true), '') AS bigint), {{ after }});
    seconds double precision := least(
        {{ SECONDS_WITH_PAIRS }} * least(earned, {{ FIRST_CHANGES }}) + {{ SECONDS_WITHOUT }} * earned
{%- for limit in ["statement", "transaction"] %},
        extract(epoch FROM {{ limit }}_timestamp() + CAST(nullif(current_setting('{{ limit }}_timeout', true), '0') AS interval) - clock_timestamp()) / 4
{%- endfor %}

    );
BEGIN
    IF seconds >= {{ SECONDS_WITH_PAIRS }} THEN
        PERFORM {{ schema }}._take_turn(seconds);
    END IF;
END
{% endfilter %};

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_on_commit", []) }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
BEGIN
    PERFORM {{ schema }}._take_earned_turn();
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

CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_earn_turn", ["bigint"]) }}(changes bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
DECLARE
    earned bigint := CAST(nullif(current_setting({{ allowance }}, true), '') AS bigint);
    noted text;  -- assigning costs less than PERFORM, and this runs for every row
    address tid;
BEGIN
    IF earned IS NOT NULL THEN
        noted := set_config({{ allowance }}, CAST(earned + changes AS text), true);
        RETURN;
    END IF;
    IF NOT {{ MAY_READ_LOG }} OR current_setting('icfsql.maintenance', true) = 'on' THEN
        RETURN;
    END IF;
    -- Not nextval, which would change the application's lastval(). Two writers at once may miscount, harmlessly.
    earned := coalesce(pg_sequence_last_value({{ writes }}), 0) + changes;
    IF setval({{ writes }}, CASE WHEN earned < {{ after }} THEN earned ELSE 0 END) > 0 THEN
        RETURN;
    END IF;
    noted := set_config({{ allowance }}, CAST(earned AS text), true);
    IF current_setting('session_replication_role') = 'replica' THEN
        PERFORM {{ schema }}._take_earned_turn();  -- a subscription may not defer a trigger
    ELSE
        INSERT INTO {{ turns }} DEFAULT VALUES RETURNING ctid INTO address;
        DELETE FROM {{ turns }} WHERE ctid = address;  -- its trigger fires all the same
    END IF;
END
{% endfilter %};
{%- endmacro %}
