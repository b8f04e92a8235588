/** Runnable jobs, written against the public API alone. Internal: copy them, do not call them. */
package io.sparktensor.examples;
