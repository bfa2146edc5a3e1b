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

-- Under REPEATABLE READ the update fails if another fold has committed since the snapshot, as it must.
CREATE OR REPLACE FUNCTION {{ made("FUNCTION", "_claim", []) }}() RETURNS void
{{ engine.routine_options() }} SET lock_timeout = '30s'
AS {% filter dollar_quoted %}
BEGIN
    -- The followed table is locked first, in the order that TRUNCATE locks them.
    PERFORM FROM {{ schema }}._source WHERE false;
    UPDATE {{ schema }}._state SET folds = folds + 1 WHERE only_row;
EXCEPTION WHEN lock_not_available THEN
    RAISE lock_not_available USING MESSAGE = format(
        'waited 30 s for the fold lock, which is held by server process %s',
        (
            SELECT string_agg(DISTINCT pid::text, ', ') FROM pg_locks
            WHERE relation = {{ (schema ~ "._state") | literal }}::regclass AND granted
              AND mode <> 'AccessShareLock' AND pid <> pg_backend_pid()
        )
    );
END
{% endfilter %};
{%- endmacro %}
