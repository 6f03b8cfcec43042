"""A small lending library over real HTTP on this machine, and its OpenAPI description."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl

KEY = "shelf-key-4711"
SPEC = """\
openapi: 3.0.3
info: {title: Lending Library, version: "1", description: "Finds, adds and lends the library's books."}
servers: [{url: "https://library.invalid/v1"}]
security: [{key: []}]
paths:
  /books:
    get:
      operationId: searchBooks
      summary: Search the books by author or genre
      parameters:
        - {name: author, in: query, schema: {type: string}, description: The author's name.}
        - {name: genre, in: query, schema: {type: string, enum: [crime, poetry, history]}}
    post:
      operationId: addBook
      summary: Add a new book
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}
  /books/{bookId}:
    parameters: [{name: bookId, in: path, required: true, schema: {type: integer}}]
    get: {operationId: getBook, summary: Show the details of one book}
    delete: {operationId: deleteBook, summary: Delete a book}
  /books/{bookId}/cover:
    put:
      operationId: uploadCover
      requestBody: {required: true, content: {image/png: {}}}
  /loans:
    get: {operationId: listLoans, summary: List the current loans}
    post:
      operationId: lendBook
      summary: Lend a book to a member
      requestBody:
        content:
          application/json:
            schema:
              required: [bookId, member]
              properties: {bookId: {type: integer}, member: {type: string, description: The member's name.}}
  /members/{name}:
    get:
      operationId: getMember
      summary: Look up a member by name
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Api-Key}
  schemas:
    Book:
      type: object
      required: [title, author]
      properties:
        id: {type: integer, readOnly: true}
        title: {type: string}
        author: {type: string}
        year: {type: integer}
"""
BOOK = {"id": 7, "title": "Kindred", "author": "Octavia Butler"}


@contextmanager
def service():
    """`asked` holds what it received. `refuse` may give the (status, headers, body) to answer with."""
    state = SimpleNamespace(asked=[], refuse=lambda asked: None)

    def answer(asked):
        if asked.headers["X-Api-Key"] != KEY:
            return 401, {}, {"error": "Wrong key."}
        if asked.method != "GET":
            return (204, {}, None) if asked.method == "DELETE" else (201, {}, {"id": 8} | (asked.json or {}))
        pages = {"/v1/books": [BOOK], "/v1/loans": [{"bookId": 7, "member": "Ines"}]}
        return 200, {}, pages.get(asked.path, {"loans": 1} if "members" in asked.path else BOOK)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            asked = SimpleNamespace(method=self.command, path=path, query=parse_qsl(query), body=body)
            asked.headers, asked.json = self.headers, json.loads(body) if body.startswith("{") else None
            state.asked.append(asked)
            status, headers, reply = state.refuse(asked) or answer(asked)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if reply is None else json.dumps(reply).encode())

        do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.host = f"127.0.0.1:{server.server_port}"
        state.url = f"http://{state.host}/v1"
        state.settings = {"host": state.host, "name": "X-Api-Key", "allow_private": True}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield state
        server.shutdown()
