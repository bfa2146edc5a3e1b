
-- Plans are made while the log is empty, when reading a whole index looks as cheap as a probe of the other.
-- Each condition holds for all rows, and keeps its index from queries that do not ask for that id.
CREATE INDEX _log_by_user ON {{ schema }}._log (user_id, item_id) WHERE user_id IS NOT NULL;
CREATE INDEX _log_by_item ON {{ schema }}._log (item_id, user_id) WHERE item_id IS NOT NULL;
CREATE INDEX _trust_log_any ON {{ schema }}._trust_log (changed);
ALTER TABLE {{ schema }}._pageranks ADD PRIMARY KEY (user_id);
{% for axis in axes %}
ALTER TABLE {{ schema }}._by_{{ axis }} ADD PRIMARY KEY ({{ axis }}_id, {{ other[axis] }}_id) INCLUDE (value);
ALTER TABLE {{ schema }}._{{ axis }}_sums ADD PRIMARY KEY ({{ axis }}_id);
ALTER TABLE {{ schema }}._{{ axis }}_pairs ADD PRIMARY KEY (a, b);
{% endfor %}

-- Without statistics the planner takes an empty table for a large one, and compiles queries on the pair views.
ANALYZE {{ schema }}._log, {{ schema }}._state, {{ schema }}.settings, {{ schema }}._by_user, {{ schema }}._by_item;
