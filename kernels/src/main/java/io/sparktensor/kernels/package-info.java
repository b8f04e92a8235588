/** The public vocabulary that every module shares: element types, expressions and errors. */
package io.sparktensor.kernels;
