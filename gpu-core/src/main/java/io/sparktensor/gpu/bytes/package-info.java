/** Internal: bytes that can be read at any position, wherever they lie. */
package io.sparktensor.gpu.bytes;
