"""The review application, and its HTTP routes for the run, its pairs and its files."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

from rolecast.annotations.store import ConflictError
from rolecast.annotations.validity import ConfirmationRequiredError
from rolecast.errors import RolecastError
from rolecast.formats.registry import FORMATS
from rolecast.model import DropReason
from rolecast.rendering import STYLESHEET
from rolecast.report.review_section import render_review_summary
from rolecast.review_server.completion import suggest_label_names
from rolecast.review_server.corpus_routes import add_lexicon_routes, add_rule_routes
from rolecast.review_server.exports import ExportStore
from rolecast.review_server.filters import iter_matching_paths
from rolecast.review_server.pair_view import serialize_pair
from rolecast.review_server.queues import PAGE_SIZE, QueueName, QueueQuery, query_queue
from rolecast.review_server.routing import (
    FilterParameters,
    IndexParameter,
    RequestBody,
    ReviewerParameter,
    TextParameter,
    build_json_response,
)
from rolecast.review_server.security import SecurityMiddleware
from rolecast.review_server.session import AnyEdit
from rolecast.review_server.session_manager import SessionManager
from rolecast.runs.directory import LEXICON_FILE

_STATUS_CODES: dict[type, int] = {ConflictError: 409, ConfirmationRequiredError: 428}


class _EditRequest(msgspec.Struct):
    version: str
    edit: AnyEdit
    confirmed: bool = False


class _ExportRequest(msgspec.Struct):
    format: str
    validated: bool = False


def create_app(
    manager: SessionManager, default_reviewer: str, exports: ExportStore, security: SecurityMiddleware
) -> FastAPI:
    """Return the review application.

    Args:
        manager: Provides the review session.
        default_reviewer: The reviewer name that the page starts with.
        exports: Writes and keeps the files of export requests.
        security: Checks every request.
    """
    app = FastAPI(openapi_url=None)
    app.middleware("http")(security)

    @app.exception_handler(RolecastError)
    @app.exception_handler(msgspec.DecodeError)
    def handle_error(_: Request, error: Exception) -> Response:
        return build_json_response({"error": str(error)}, _STATUS_CODES.get(type(error), 400))

    @app.exception_handler(RequestValidationError)
    def handle_invalid_parameter(_: Request, error: RequestValidationError) -> Response:
        causes = (f"The parameter {cause['loc'][-1]} is invalid: {cause['msg']}." for cause in error.errors())
        return build_json_response({"error": " ".join(causes)}, 400)

    _add_run_routes(app, manager, default_reviewer)
    _add_pair_routes(app, manager)
    add_lexicon_routes(app, manager)
    add_rule_routes(app, manager)
    _add_file_routes(app, manager, exports)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _add_run_routes(app: FastAPI, manager: SessionManager, default_reviewer: str) -> None:
    @app.get("/api/run")
    def get_run_info() -> Response:
        with manager.lock_session() as session:
            manifest, scheme, index = session.run.manifest, session.scheme, session.index
            run_info = {
                "name": session.run.path.resolve().name,
                "languages": (manifest.source.language, manifest.target.language),
                "pairCount": index.pair_count,
                "scheme": {"inventory": scheme.inventory, "hasHeads": scheme.has_heads, "hasSpans": scheme.has_spans},
                "reviewer": default_reviewer,
                "formats": list(dict.fromkeys((manifest.target.format or "jsonl", *FORMATS))),
                "staleReviewCount": len(session.revision_index.get_stale_reviews()),
                "facets": {"method": index.labels.get_facet_counts("method"), "drop": index.count_drop_reasons()},
                "dropReasonDescriptions": {reason.value: reason.description for reason in DropReason},
            }
            return build_json_response(run_info)

    @app.get("/api/queue")
    def get_queue(
        reviewer: ReviewerParameter,
        filters: FilterParameters,
        name: QueueName = "uncertain",
        cursor: Annotated[int, Query(ge=-1, lt=1 << 32)] = -1,
        center: IndexParameter = None,
        page_size: Annotated[int, Query(ge=0, le=PAGE_SIZE)] = PAGE_SIZE,
    ) -> Response:
        with manager.lock_session() as session:
            return build_json_response(
                query_queue(session, QueueQuery(name, filters, cursor, center, page_size), reviewer)
            )

    @app.get("/api/facets/{facet}")
    def get_facet_counts(facet: Literal["lemma", "sense", "role", "method"], prefix: TextParameter = "") -> Response:
        with manager.lock_session() as session:
            return build_json_response(session.index.labels.get_facet_counts(facet, prefix))

    @app.get("/api/summary")
    def get_summary() -> Response:
        with manager.lock_session() as session:
            return build_json_response({"html": render_review_summary(session.compute_summary())})

    @app.get("/api/audit")
    def get_audit() -> Response:
        with manager.lock_session() as session:
            audit = session.compute_audit()
        names = "sentenceCount", "labelCount", "precision", "lowerBound", "upperBound"
        return build_json_response(audit and dict(zip(names, audit, strict=True)))


def _add_pair_routes(app: FastAPI, manager: SessionManager) -> None:
    @app.get("/api/pairs/{pair_index}")
    def get_pair(
        pair_index: int, reviewer: ReviewerParameter, filters: FilterParameters, adjudicating: bool = False
    ) -> Response:
        with manager.lock_session() as session:
            state = session.get_pair_state(pair_index, reviewer)
            paths = iter_matching_paths(state.pair_overlay, filters, current=False) if filters.constrains_labels else ()
            matching_ids = [".".join(map(str, path)) for path in paths]
            return build_json_response(serialize_pair(session, state, adjudicating) | {"matchingIds": matching_ids})

    @app.post("/api/pairs/{pair_index}")
    def edit_pair(
        pair_index: int, reviewer: ReviewerParameter, body: RequestBody, adjudicating: bool = False
    ) -> Response:
        request = msgspec.json.decode(body, type=_EditRequest)
        options = {"require_valid": not request.confirmed, "adjudicating": adjudicating}
        with manager.lock_session() as session:
            message = session.submit_edit(pair_index, reviewer, request.version, request.edit, **options)
            pair = serialize_pair(session, session.get_pair_state(pair_index, reviewer), adjudicating)
            return build_json_response(pair | {"message": message})

    @app.get("/api/pairs/{pair_index}/completions")
    def get_completions(
        pair_index: int,
        reviewer: ReviewerParameter,
        text: TextParameter = "",
        predicate_index: IndexParameter = None,
        token_index: IndexParameter = None,
    ) -> Response:
        with manager.lock_session() as session:
            overlay = session.build_overlay(pair_index, reviewer)
            return build_json_response(suggest_label_names(session, overlay, text, predicate_index, token_index))


def _add_file_routes(app: FastAPI, manager: SessionManager, exports: ExportStore) -> None:
    @app.get("/report")
    def get_report() -> Response:
        # The report declares its own content security policy, which allows its one script.
        headers = {"Content-Security-Policy": "frame-ancestors 'none'"}
        return HTMLResponse(manager.update_report().read_bytes(), headers=headers)

    @app.get(f"/{LEXICON_FILE}")
    def get_lexicon() -> Response:
        if not (path := manager.run_path / LEXICON_FILE).exists():
            raise RolecastError(f"This run has no lexicon: {LEXICON_FILE} does not exist.")
        return FileResponse(path, filename=LEXICON_FILE)

    @app.post("/api/exports")
    def create_export(body: RequestBody) -> Response:
        request = msgspec.json.decode(body, type=_ExportRequest)
        return build_json_response(exports.create_export(request.format, request.validated))

    @app.get("/api/exports/{export_id}/{filename}")
    def download_export(export_id: str, filename: str) -> Response:
        return FileResponse(exports.get_path(export_id, filename), filename=filename)

    @app.get("/drawing.css")
    def get_drawing_stylesheet() -> Response:
        return Response(str(STYLESHEET), media_type="text/css")
