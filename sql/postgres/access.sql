
-- Functions are open to every role until revoked.
{% for object in objects if object.kind == "FUNCTION" %}
REVOKE ALL ON FUNCTION {{ object.sql_name }} FROM PUBLIC;
{% endfor %}
