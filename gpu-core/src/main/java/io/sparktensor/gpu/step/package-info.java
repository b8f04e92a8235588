/** Internal: the list of steps that computes some formulas, and what each kind of step does. */
package io.sparktensor.gpu.step;
