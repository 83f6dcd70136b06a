"""The school's LDAP directory: pupils' passwords, names and groups."""
