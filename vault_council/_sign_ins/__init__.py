"""Lends jobs a subscription's access token, and never its refresh token.

A refresh token can be used once. A job that used it and was then killed, or could not save the
new one, would sign the person out. So only the vendor's CLI touches the real sign-in file: outside
the sandbox, one run at a time, and never interrupted.

The renewer process imports this package without `site`, so it uses only the standard library.
"""
