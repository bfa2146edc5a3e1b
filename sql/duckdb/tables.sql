
-- Working tables of the fold, empty outside it: a trigger is one statement and keeps no variables.
CREATE TABLE {{ made("TABLE", "_batch") }} AS FROM {{ schema }}._by_user SELECT user_id, item_id, value, 1 AS sign, copies, total LIMIT 0;
{% for table in ["_user_sums", "_item_sums", "_user_pairs", "_item_pairs"] %}
CREATE TABLE {{ made("TABLE", table ~ "_delta") }} AS FROM {{ schema }}.{{ table }} SELECT *, n AS old_n LIMIT 0;
{% endfor %}
