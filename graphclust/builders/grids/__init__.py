"""Graphs whose nodes are cells: grids, subspace units, cut trees and wavelet bands."""
