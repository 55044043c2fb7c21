"""Converts a document with docling, using a running `pagerush serve`: python docling_client.py paper.pdf [URL]"""

import sys

from docling.datamodel.base_models import InputFormat
from docling.datamodel.pipeline_options import VlmConvertOptions, VlmPipelineOptions
from docling.datamodel.vlm_engine_options import ApiVlmEngineOptions
from docling.document_converter import DocumentConverter, ImageFormatOption, PdfFormatOption
from docling.pipeline.vlm_pipeline import VlmPipeline

server = sys.argv[2] if len(sys.argv) > 2 else "http://127.0.0.1:8010"
engine = ApiVlmEngineOptions(url=f"{server}/v1/chat/completions", timeout=600, concurrency=4)
options = VlmPipelineOptions(
    vlm_options=VlmConvertOptions.from_preset("granite_docling", engine_options=engine),
    enable_remote_services=True,
)
pipeline = {"pipeline_cls": VlmPipeline, "pipeline_options": options}
converter = DocumentConverter(
    format_options={InputFormat.PDF: PdfFormatOption(**pipeline), InputFormat.IMAGE: ImageFormatOption(**pipeline)}
)
print(converter.convert(sys.argv[1]).document.export_to_markdown())
