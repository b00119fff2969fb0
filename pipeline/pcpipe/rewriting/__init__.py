"""Sources written again in their own form, with fewer rows or with new values of an attribute.

A file's own bytes are carried over, so that whatever no reader keeps, such as comments, types and
digits, stays as it was. `sources.Rewriter` is the way in.
"""
