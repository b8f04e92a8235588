/** Internal: ONNX models, their sessions, and how rows are batched for them. */
package io.sparktensor.gpu.model;
