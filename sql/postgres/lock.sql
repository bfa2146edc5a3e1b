{# The right to write derived tables is the row lock on `_state`. Readers and plain writers never take it. #}
{% macro functions() -%}
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_try_claim", []) }}() RETURNS boolean
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
BEGIN
    UPDATE {{ schema }}._state SET folds = folds + 1
    WHERE only_row AND EXISTS (SELECT FROM {{ schema }}._state WHERE only_row FOR NO KEY UPDATE SKIP LOCKED);
    RETURN FOUND;
END
{% endfilter %};

-- Waits as long as lock_timeout says, or 30 seconds if that is not set.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_claim", []) }}() RETURNS void
{{ engine.routine_options() }}
AS {% filter dollar_quoted %}
DECLARE
    callers_timeout text := current_setting('lock_timeout');
    patience text := coalesce(nullif(callers_timeout, '0'), '30s');
BEGIN
    PERFORM set_config('lock_timeout', patience, true);
    -- The followed table is locked first, in the order that TRUNCATE locks them.
    PERFORM FROM {{ schema }}._source WHERE false;
    -- Under REPEATABLE READ this fails if another fold has committed since the snapshot, as it must.
    UPDATE {{ schema }}._state SET folds = folds + 1 WHERE only_row;
    IF NOT FOUND THEN
        IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
            RAISE serialization_failure USING MESSAGE = 'the ratings were truncated after this transaction began';
        END IF;
        RAISE data_corrupted USING MESSAGE = 'the table _state has lost its row: insert one with DEFAULT VALUES, and run rebuild';
    END IF;
    PERFORM set_config('lock_timeout', callers_timeout, true);
EXCEPTION WHEN lock_not_available THEN
    RAISE lock_not_available USING MESSAGE = format('waited %s for the fold lock, which is held by %s', patience, (
        WITH claimants AS (
            SELECT DISTINCT pid FROM pg_locks
            WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND relation = {{ (schema ~ "._state") | literal }}::regclass AND granted
              AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock') AND pid <> pg_backend_pid()
        )
        SELECT coalesce('server process ' || string_agg(pid::text, ', '), 'a transaction that locks the table of ratings')
        FROM claimants
        WHERE NOT pg_blocking_pids(pid) && ARRAY(SELECT pid FROM claimants)  -- the others only queue
    ));
END
{% endfilter %};
{%- endmacro %}
