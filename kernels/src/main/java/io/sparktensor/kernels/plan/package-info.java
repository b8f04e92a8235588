/** Internal: turns formulas and one row's shapes into a plan, and a plan into a program. */
package io.sparktensor.kernels.plan;
